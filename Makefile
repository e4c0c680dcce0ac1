# `make demo` and `make test` need only Rust, a C compiler and make.

CARGO ?= cargo
# Where `make install` puts maas-sandbox.
BINDIR ?= $(HOME)/.local/bin
RELEASE = $${CARGO_TARGET_DIR:-target}/release

# Terraform or OpenTofu: MAAS_TEST_CLI, else one on PATH that is new enough, else one in .tools.
WITH_CLI = MAAS_TEST_CLI="$$(scripts/find-cli)" && export MAAS_TEST_CLI &&
# Only a target that says so may reach a real MAAS, whatever the environment holds.
ON_SANDBOX = unset MAAS_TEST_URL &&

.PHONY: help build release install dist docs demo demo-cluster lint fmt clean
.PHONY: test test-lab soak testacc e2e bench

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "make %-13s %s\n", $$1, $$2 }'

build: ## Build the provider and the sandbox, unoptimised
	$(CARGO) build --locked --workspace

release: ## Build the provider and the sandbox, optimised
	$(CARGO) build --locked --release -p terraform-provider-maas -p maas-sandbox

install: release ## Install the provider for Terraform and OpenTofu, and the sandbox in BINDIR
	@"$(RELEASE)/terraform-provider-maas" install
	mkdir -p "$(BINDIR)" && install "$(RELEASE)/maas-sandbox" "$(BINDIR)"

dist: release ## Package this platform's release in dist/ (needs zip)
	scripts/dist "$(RELEASE)"

docs: build ## Write the reference pages and the modules' tables
	"$${CARGO_TARGET_DIR:-target}/debug/maas-docgen"

snapshots: build ## Add this version's schema and state to tests/compat (needs Terraform 1.14+)
	@$(ON_SANDBOX) $(WITH_CLI) MAAS_TEST_SNAPSHOTS=1 $(CARGO) test --locked --workspace --test compat

demo: build ## Apply examples/lab to the sandbox, and show the result
	@$(WITH_CLI) "$${CARGO_TARGET_DIR:-target}/debug/maas-demo"

demo-cluster: build ## Apply examples/cluster to the sandbox, and end its bootstrap
	@$(WITH_CLI) "$${CARGO_TARGET_DIR:-target}/debug/maas-demo" cluster

test: build ## Run every test against the sandbox
	@$(ON_SANDBOX) $(WITH_CLI) CARGO="$(CARGO)" scripts/count-skips scripts/run-tests

test-lab: build ## Run only the tests of examples/lab
	@$(ON_SANDBOX) $(WITH_CLI) scripts/count-skips $(CARGO) test --locked --workspace --test lab

soak: build ## Disturb applies at every write, with a new SEED; SWEEP='edit kill 3.4 7' selects cases
	@export MAAS_TEST_SEED=$(or $(SEED),$$(od -An -N3 -tu4 /dev/urandom | tr -d ' ')) && \
		echo "To repeat this run: make soak SEED=$$MAAS_TEST_SEED SWEEP='$(SWEEP)'" && \
		$(ON_SANDBOX) $(WITH_CLI) $(if $(SWEEP),,$(CARGO) test --locked --workspace --lib &&) \
		MAAS_SWEEP='all $(SWEEP)' MAAS_SEQUENCES=10 \
		$(CARGO) test --locked --workspace --test safety -- --nocapture sweep $(if $(SWEEP),,sequences)

testacc: SUBJECTS ?= network inventory dns machines interfaces storage instance lab cluster
testacc: build ## Run the acceptance tests against the real MAAS in MAAS_TEST_URL; SUBJECTS='dns network' selects
	@scripts/confirm-testacc
	@$(WITH_CLI) scripts/count-skips $(CARGO) test --locked --workspace --no-fail-fast \
		$(addprefix --test ,$(SUBJECTS))

e2e: build ## Check the release archives, and the modules with BIND, HAProxy, cloud-init and Kubernetes
	scripts/install-e2e-tools .tools/e2e
	@$(ON_SANDBOX) $(WITH_CLI) scripts/count-skips $(CARGO) test --locked --workspace --test e2e

bench: release build ## Measure plans and applies; docs/guides/performance.md has the settings
	@$(WITH_CLI) MAAS_TEST_BIN_DIR="$(RELEASE)" "$${CARGO_TARGET_DIR:-target}/debug/maas-bench"

lint: ## Check formatting, and run clippy, shellcheck, tflint and actionlint
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets --test e2e -- -D warnings
	$(WITH_CLI) "$$MAAS_TEST_CLI" fmt -check -diff -recursive modules examples
	shellcheck scripts/* .ci/run modules/lb/*.sh
	scripts/run-tflint
	actionlint

fmt: ## Format Rust and HCL
	$(CARGO) fmt --all
	$(WITH_CLI) "$$MAAS_TEST_CLI" fmt -recursive modules examples

clean: ## Remove what was built and installed in the checkout
	rm -rf target .tools dist
