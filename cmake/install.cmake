include(GNUInstallDirs)

# The program writes its own man page and completions.
function(bellows_install_output name destination)
  set(file ${PROJECT_BINARY_DIR}/share/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
  list(JOIN ARGN " " arguments)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:bellows>\" ${arguments}
                                OUTPUT_FILE \"${file}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${file} DESTINATION ${destination})
endfunction()

install(TARGETS bellows)

# kubectl finds a plug-in, and its completion, by name.
file(CREATE_LINK bellows ${PROJECT_BINARY_DIR}/kubectl-bellows SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/kubectl-bellows TYPE BIN)
install(PROGRAMS scripts/kubectl_complete-bellows TYPE BIN)

bellows_install_output(bellows.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
bellows_install_output(bellows ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completion bash)
bellows_install_output(_bellows ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions completion zsh)
bellows_install_output(bellows.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completion fish)
install(DIRECTORY deploy/ DESTINATION ${CMAKE_INSTALL_DATADIR}/bellows)
install(DIRECTORY docs/ TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The bellows project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Kubernetes node autoscaler")
set(CPACK_PACKAGE_DESCRIPTION
  "Adds nodes for pods that cannot be scheduled, and removes nodes that are not needed.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
