JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: torture mutants product everything test demo bench speed waste agreement lint format clean deb manifests
.PHONY: soak chaos sanitize fuzz

product: build/build.ninja
	ninja -C build -j$(JOBS) bellows

everything: build/build.ninja
	ninja -C build -j$(JOBS)

test: everything lint
	scripts/setup cluster
	scripts/setup package
	scripts/setup promtool
	scripts/setup browser
	scripts/setup moto
	scripts/setup grpc
	ctest --test-dir build --output-on-failure --no-tests=error -j$(JOBS)

# STORY names the story to tell. KEEP=1 leaves the cluster running afterwards.
demo: build/build.ninja
	ninja -C build -j$(JOBS) bellows demo
	scripts/setup cluster
	build/demo $(STORY) $(if $(KEEP),--keep)

# One after the other, so that neither disturbs the other's figures. For both, PEER names a Cluster
# Autoscaler binary to measure beside bellows.
bench:
	$(MAKE) speed
	$(MAKE) waste

# NODES sets the cluster's size.
speed: build/build.ninja
	ninja -C build -j$(JOBS) bellows bench_outside bench_scale bench_azure bench_shed
	scripts/setup cluster
	build/bench_scale
	build/bench_azure
	build/bench_shed
	build/bench_outside $(if $(NODES),--nodes=$(NODES)) $(if $(PEER),--peer="$(PEER)")

# CASES names the mixes and seeds, such as standard:1-3,rollout:2.
waste: build/build.ninja
	ninja -C build -j$(JOBS) bellows bench_waste
	scripts/setup cluster
	build/bench_waste $(if $(CASES),--cases="$(CASES)") $(if $(PEER),--peer="$(PEER)")

# Compares at least VERDICTS pod-and-node verdicts with the real scheduler's, starting from SEED.
agreement: build/build.ninja
	ninja -C build -j$(JOBS) fit_test
	scripts/setup cluster
	BELLOWS_VERDICTS=$(or $(VERDICTS),100000) BELLOWS_SEED=$(or $(SEED),1) \
	  build/fit_test --gtest_filter='RealScheduler.*'

# Churns pods and nodes for MINUTES, and fails unless bellows' memory and descriptors stay flat.
soak: build/build.ninja
	ninja -C build -j$(JOBS) bellows bench_soak
	scripts/setup cluster
	build/bench_soak $(or $(MINUTES),30)

# Runs SEEDS simulated clusters under faults, ten hours each. SEED replays one, printing all of it.
torture: build/build.ninja
	ninja -C build -j$(JOBS) torture
	build/torture $(or $(SEED),1 $(or $(SEEDS),10000))

# Takes each safety rule out of a copy of its source file, and expects the fault runs to notice.
mutants: build/build.ninja
	ninja -C build -j$(JOBS) torture
	scripts/mutants build $(RULE)

# Also runs the slow tests of kills, restarts and a failing network.
chaos: build/build.ninja
	ninja -C build -j$(JOBS) chaos_test
	scripts/setup cluster
	build/chaos_test

# The listeners, the exec plug-in's thread and the handling of signals, also in the real binary.
THREADED_TESTS = net_test kube_test report_test
THREADED_STORIES = Explaining.*:Operator.*:Client.SignsIn*:Leadership.Passes*

sanitize: build/address/build.ninja build/thread/build.ninja
	scripts/setup cluster
	ninja -C build/address -j$(JOBS) bellows torture tests/all
	ctest --test-dir build/address --output-on-failure --no-tests=error -j$(JOBS) -E 'install_test|torture_quick'
	ninja -C build/thread -j$(JOBS) $(THREADED_TESTS) bellows e2e_test
	set -e; for test in $(THREADED_TESTS); do build/thread/$$test --gtest_brief=1; done
	build/thread/e2e_test --gtest_brief=1 --gtest_filter='$(THREADED_STORIES)'

# Fuzzes each of TARGETS, or every parser, for SECONDS.
fuzz: build/address/build.ninja
	ninja -C build/address -j$(JOBS) fuzzer
	scripts/fuzz build/address $(or $(SECONDS),30) $(TARGETS)

deb: product
	scripts/setup package
	cd build && cpack

manifests:
	scripts/setup cluster
	scripts/render-manifests deploy/manifests

lint: everything
	scripts/setup lint
	scripts/lint build

format:
	scripts/setup lint
	scripts/lint --format

clean:
	rm -rf build

build/build.ninja:
	scripts/setup build
	cmake -S . -B build -G Ninja $(CMAKE_FLAGS)

build/address/build.ninja build/thread/build.ninja: build/%/build.ninja:
	scripts/setup build
	scripts/setup sanitizers
	cmake -S . -B build/$* -G Ninja -DCMAKE_BUILD_TYPE=Debug -DBELLOWS_SANITIZE=$* $(CMAKE_FLAGS)
