# The targets need Rust, a C compiler, make and micromamba, and install their other tools in .tools.

CARGO ?= cargo
# Installs packages from conda-forge. conda and mamba take the same arguments.
MICROMAMBA ?= micromamba
# Where `make install` puts maas-sandbox.
BINDIR ?= $(HOME)/.local/bin
RELEASE = $${CARGO_TARGET_DIR:-target}/release

# The Terraform or OpenTofu to run, and what installs it if it is one of those in .tools.
override MAAS_TEST_CLI := $(or $(MAAS_TEST_CLI),.tools/terraform/bin/terraform)
export MAAS_TEST_CLI
CLI = $(patsubst .tools/%/bin/,.tools/%/installed,$(filter .tools/%/bin/,$(dir $(MAAS_TEST_CLI))))

NEXTEST_TEST_THREADS ?= $$("$${CARGO_TARGET_DIR:-target}/debug/maas-test-threads")
NEXTEST = .tools/nextest/bin/cargo-nextest nextest run --locked --workspace --test-threads "$(NEXTEST_TEST_THREADS)"
WITH_LINTERS = PATH="$$PWD/.tools/linters/bin:$$PATH"
# Only a target that says so may reach a real MAAS, whatever the environment holds.
ON_SANDBOX = unset MAAS_TEST_URL &&

.PHONY: help build release install dist docs snapshots tools demo demo-cluster demo-rack lint fmt clean
.PHONY: test test-long test-lab soak testacc testboot e2e bench

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-13s %s\n", $$1, $$2 }'

build: ## Build the provider and the sandbox, unoptimised
	$(CARGO) build --locked --workspace

release: ## Build the provider and the sandbox, optimised
	$(CARGO) build --locked --release -p terraform-provider-maas -p maas-sandbox

install: release ## Install the provider for Terraform and OpenTofu, and the sandbox in BINDIR
	@"$(RELEASE)/terraform-provider-maas" install
	mkdir -p "$(BINDIR)" && install "$(RELEASE)/maas-sandbox" "$(BINDIR)"

dist: release ## Package this platform's release and its mirror in dist/ (needs zip, unzip and openssl)
	scripts/dist "$(RELEASE)"

docs: build ## Write the reference pages and the modules' tables
	"$${CARGO_TARGET_DIR:-target}/debug/maas-docgen"

snapshots: $(CLI) build ## Add this version's schema and state to tests/compat (needs Terraform 1.14+)
	@$(ON_SANDBOX) MAAS_TEST_SNAPSHOTS=1 $(CARGO) test --locked --workspace --test compat

demo: $(CLI) build ## Apply examples/lab to the sandbox, and show the result
	@"$${CARGO_TARGET_DIR:-target}/debug/maas-demo"

demo-cluster: $(CLI) build ## Apply examples/cluster to the sandbox, and end its bootstrap
	@"$${CARGO_TARGET_DIR:-target}/debug/maas-demo" cluster

demo-rack: $(CLI) build ## Apply examples/rack to the sandbox, and show each host's wiring and disks
	@"$${CARGO_TARGET_DIR:-target}/debug/maas-demo" rack

tools: $(CLI) .tools/nextest/installed ## Install Terraform and cargo-nextest in .tools

test: tools build ## Run each type's tests against the sandbox; SUBJECTS='dns network' and FILTER=name select
	@$(ON_SANDBOX) scripts/count-skips $(NEXTEST) $(if $(SUBJECTS)$(FILTER),--ignore-default-filter) $(addprefix --test ,$(SUBJECTS)) $(FILTER)
	$(if $(SUBJECTS)$(FILTER),,$(CARGO) test --locked --workspace --doc)

test-long: tools build ## Run the other tests: whole sites, disturbed runs, and every type or example in turn
	@$(ON_SANDBOX) scripts/count-skips $(NEXTEST) --ignore-default-filter -E 'not default()'

test-lab: $(CLI) build ## Run only the tests of examples/lab
	@$(ON_SANDBOX) scripts/count-skips $(CARGO) test --locked --workspace --test lab

soak: tools build ## Run every test with a new SEED, then disturb applies at every write; SWEEP='edit kill 3.4 7' selects cases
	@export MAAS_TEST_SEED=$(or $(SEED),$$(od -An -N3 -tu4 /dev/urandom | tr -d ' ')) && \
		echo "To repeat this run: make soak SEED=$$MAAS_TEST_SEED SWEEP='$(SWEEP)'" && \
		$(ON_SANDBOX) $(if $(SWEEP),,$(NEXTEST) --ignore-default-filter &&) \
		MAAS_SWEEP='all $(SWEEP)' MAAS_SEQUENCES=10 \
		$(CARGO) test --locked --workspace --test safety -- --nocapture sweep $(if $(SWEEP),,sequences)

# Not with nextest: a test that it killed for taking long would leave its objects in MAAS.
testacc: SUBJECTS ?= network inventory dns machines actions interfaces storage instance lab cluster
testacc: $(CLI) build ## Run the acceptance tests against the real MAAS in MAAS_TEST_URL; SUBJECTS='dns network' selects
	@scripts/confirm-testacc
	@scripts/count-skips $(CARGO) test --locked --workspace --no-fail-fast \
		$(addprefix --test ,$(SUBJECTS))

# One at a time: the tests share the guests, and a DNS change in one could hide a lost one in another.
testboot: $(CLI) build ## Boot and WIPE the guests in MAAS_TEST_GUESTS, on the real MAAS in MAAS_TEST_URL; FILTER=name selects
	@scripts/confirm-testboot
	@scripts/count-skips $(CARGO) test --locked --workspace --test boot -- --test-threads=1 --nocapture $(FILTER)

e2e: .tools/e2e/conda/installed .tools/e2e/debian/installed .tools/opentofu/installed
e2e: $(CLI) build ## Check the release archives and the mirror, and the modules with BIND, HAProxy, cloud-init, netplan and Kubernetes
	@$(ON_SANDBOX) scripts/count-skips $(CARGO) test --locked --workspace --test e2e

bench: $(CLI) release build ## Measure plans and applies; docs/guides/performance.md has the settings
	@$(ON_SANDBOX) MAAS_TEST_BIN_DIR="$(RELEASE)" "$${CARGO_TARGET_DIR:-target}/debug/maas-bench"

lint: $(CLI) .tools/linters/installed ## Check formatting, and run clippy, shellcheck, tflint and actionlint
	$(CARGO) clippy --version && $(CARGO) fmt --version || rustup component add clippy rustfmt
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --test e2e --test boot -- -D warnings
	"$$MAAS_TEST_CLI" fmt -check -diff -recursive modules examples tests/boot crates/harness/src/cost
	$(WITH_LINTERS) shellcheck scripts/* .ci/run modules/lb/*.sh
	$(WITH_LINTERS) scripts/run-tflint
	$(WITH_LINTERS) actionlint

fmt: $(CLI) ## Format Rust and HCL
	$(CARGO) fmt --all
	"$$MAAS_TEST_CLI" fmt -recursive modules examples tests/boot crates/harness/src/cost

clean: ## Remove what was built and installed in the checkout
	rm -rf target .tools dist

# .config/tools/NAME.txt lists the packages of .tools/NAME, which is made anew when the list changes.
.tools/%/installed: .config/tools/%.txt
	@command -v "$(MICROMAMBA)" >/dev/null || { \
		echo "$(MICROMAMBA) is needed to install $(@D) from conda-forge, and was not found."; \
		echo "Install micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"; \
		echo "If you have conda, add MICROMAMBA=conda to the make command."; \
		exit 1; } >&2
	rm -rf $(@D)
	"$(MICROMAMBA)" create --yes --quiet --prefix "$$PWD/$(@D)" --override-channels --channel conda-forge --file $<
	@touch $@

.tools/e2e/debian/installed: .config/tools/e2e/debian.txt
	rm -rf $(@D)
	xargs scripts/unpack-debs $(@D) <$<
	@touch $@
