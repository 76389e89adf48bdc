FROM debian:12 AS build
WORKDIR /source
COPY scripts/setup scripts/
RUN scripts/setup build && scripts/setup package
COPY . .
RUN make product CMAKE_FLAGS=-DBUILD_TESTING=OFF && scripts/assemble-image build/bellows /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
WORKDIR /
EXPOSE 8085
ENTRYPOINT ["/usr/bin/bellows"]
