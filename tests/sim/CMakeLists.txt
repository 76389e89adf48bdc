bellows_test(sim_test USES sim)

add_test(NAME torture_quick COMMAND torture 1 300)

# Abseil's hash order differs between processes, so only two of them show that a seed replays.
add_test(NAME torture_replays
  COMMAND bash -c "cmp <(seq 10 | xargs -n1 $0) <(seq 10 | xargs -n1 $0)" $<TARGET_FILE:torture>)
