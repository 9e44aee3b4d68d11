PYTHON ?= $(shell scripts/find-python.sh)
PREFIX ?= $(HOME)/.local
BIN := .venv/bin
BUF := .tools/proto/bin/buf
WEB := gateway/loredb_gateway/web
NODE_BIN := .tools/web/node_modules/.bin
PRETTIER := $(NODE_BIN)/prettier --print-width 100 --object-wrap collapse --log-level warn $(WEB)

.PHONY: run test test-agent test-faults test-slow test-hosts test-kubernetes test-image
.PHONY: test-browser test-cluster test-docs test-examples test-reftable test-s3 test-upgrade
.PHONY: test-install install-client bench-start test-sql test-sync bench-sql
.PHONY: install check check-protos freeze format stubs reference pins fuzz bench bench-hooks bench-redaction bench-cluster eval eval-hooks eval-curation

run: .venv/run.done ## Serve; pass flags as ARGS="--port 9500"
	@exec $(BIN)/loredb serve $(ARGS)

test: .venv/dev.done ## The test suite
	$(BIN)/pytest -q -n 2 $(ARGS)

test-agent: .venv/dev.done ## The hook, the hosts' adapters, projects, setup and importing
	$(BIN)/pytest -q -n 2 tests/agent tests/transfer $(ARGS)

test-faults: .venv/dev.done ## Crashes, disk faults, backups, encryption, ownership, erasure and replicas
	scripts/require.sh ip iproute2
	$(BIN)/pytest -q -n 2 tests/system/faults tests/system/owners $(ARGS)

test-slow: .venv/dev.done ## 200 random kills and power cuts under load
	$(BIN)/pytest -q -m slow tests/system/faults $(ARGS)

test-hosts: .venv/dev.done .tools/hosts ## The real coding agents against a mock model; needs npm
	$(BIN)/python -m loredb_query.models.files
	HOSTS_BIN=$(CURDIR)/.tools/hosts/node_modules/.bin scripts/isolated.sh $(BIN)/pytest -q -n 2 tests/system/hosts $(ARGS)

test-reftable: .venv/dev.done .tools/git ## Repositories that need a newer git; needs micromamba
	PATH="$(CURDIR)/.tools/git/bin:$$PATH" NEEDS_REFTABLE=1 $(BIN)/pytest -q tests/agent/git/test_reftable.py $(ARGS)

test-sql: .venv/dev.done .tools/postgres ## The mirror and `loredb sql`, on a real PostgreSQL; needs micromamba
	$(BIN)/python -m loredb_query.models.files
	PATH="$(CURDIR)/.tools/postgres/bin:$$PATH" $(BIN)/pytest -q -n 2 tests/system/sql $(ARGS)

test-sync: .venv/dev.done ## Sync between servers, with partitions and kills
	$(BIN)/pytest -q -n 2 tests/system/sync $(ARGS)

test-kubernetes: .venv/dev.done .tools/kubernetes/bin/etcd-3.5 .tools/delivery .tools/s3 .tools/postgres ## The chart, its pods and its ingress
	scripts/require.sh ip iproute2
	$(BIN)/python -m loredb_query.models.files
	PATH="$(CURDIR)/.tools/kubernetes/bin:$(CURDIR)/.tools/delivery/bin:$(CURDIR)/.tools/s3/bin:$(CURDIR)/.tools/postgres/bin:$$PATH" \
	  scripts/isolated.sh $(BIN)/pytest -q tests/system/kubernetes $(ARGS)

test-cluster: .venv/dev.done .tools/kubernetes/bin/etcd-3.5 ## Shards and failover, on a real etcd
	PATH="$(CURDIR)/.tools/kubernetes/bin:$$PATH" scripts/isolated.sh $(BIN)/pytest -q tests/system/cluster $(ARGS)

test-browser: .venv/dev.done .tools/web ## The web page: types, format and Chromium; needs npm
	$(NODE_BIN)/tsc --project $(WEB)
	$(PRETTIER) --check
	scripts/require.sh "chromium chromium-browser google-chrome" chromium fonts-liberation
	$(BIN)/pytest -q tests/system/browser $(ARGS)

test-docs: .venv/dev.done .tools/proto ## The commands in the docs, on their own ports
	$(BIN)/python -m loredb_query.models.files
	PATH="$(CURDIR)/.tools/proto/bin:$$PATH" scripts/isolated.sh $(BIN)/pytest -q tests/system/docs $(ARGS)

test-upgrade: .venv/dev.done .tools/proto ## The last release upgraded in place, and its docs' programs
	$(BIN)/python -m loredb_query.models.files
	PATH="$(CURDIR)/.tools/proto/bin:$$PATH" scripts/isolated.sh $(BIN)/pytest -q tests/system/upgrade $(ARGS)

test-examples: .venv/dev.done .tools/proto .tools/go/bin/protoc-gen-go ## The examples; needs npm and micromamba
	PATH="$(CURDIR)/.tools/go/bin:$(CURDIR)/.tools/proto/bin:$$PATH" $(BIN)/pytest -q tests/system/examples $(ARGS)

test-s3: .venv/dev.done .tools/s3 ## Backups, on a real object store; needs micromamba
	PATH="$(CURDIR)/.tools/s3/bin:$$PATH" scripts/isolated.sh $(BIN)/pytest -q tests/system/s3 $(ARGS)

test-install: .venv/dev.done ## Both distributions, from wheels and from a git URL
	$(BIN)/python -m loredb_query.models.files
	$(BIN)/pytest -q tests/system/install $(ARGS)

test-image: .venv/dev.done ## Builds the image with buildah, and runs it; needs Debian and root
	scripts/require.sh buildah buildah
	scripts/require.sh mmdebstrap mmdebstrap
	$(BIN)/python -m tests.system.image.build
	scripts/isolated.sh $(BIN)/pytest -q tests/system/image $(ARGS)

# The two distributions share files, so neither is installed over the other.
install: ## Put loredb on your PATH, apart from this checkout
	@scripts/make-venv.sh "$(PYTHON)" "$(PREFIX)/lib/loredb"
	@echo "Installing into $(PREFIX)/lib/loredb. The first time takes a minute or two."
	@$(INSTALLED_PIP) install -r requirements/run.txt
	@$(INSTALLED_PIP) uninstall --quiet --yes loredb-client
	@$(INSTALLED_PIP) install --no-deps --force-reinstall .
	@$(LINK_COMMAND)

# It is not held to the pins, so that pip may take an older release where the pin has no wheel.
install-client: ## The same without the server: small, and with no compiler
	@scripts/make-venv.sh "$(PYTHON)" "$(PREFIX)/lib/loredb" light
	@$(INSTALLED_PIP) install --prefer-binary ./client
	@$(LINK_COMMAND)

INSTALLED_PIP = "$(PREFIX)/lib/loredb/bin/python" -m pip --quiet --disable-pip-version-check
define LINK_COMMAND
mkdir -p "$(PREFIX)/bin" && ln -sf "$(PREFIX)/lib/loredb/bin/loredb" "$(PREFIX)/bin/loredb"
@echo "Installed $(PREFIX)/bin/loredb"
@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; \
  *) echo 'Add this to your shell profile: export PATH="$(PREFIX)/bin:$$PATH"' ;; esac
endef

check: .venv/dev.done ## Lint, types, import rules, and stale stubs, OpenAPI or references
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	scripts/stubs.sh --check
	$(BIN)/python -m scripts.reference --check

check-protos: .tools/proto ## That no .proto file breaks a release's; needs micromamba
	for each in tests/frozen/*/proto.binpb; do $(BUF) breaking proto --against $$each || exit; done

freeze: .venv/dev.done .tools/proto ## At a release: record its API and data in tests/frozen
	folder=$$($(BIN)/python -m tests.frozen.record) && \
	  $(BUF) build proto --exclude-source-info --output "$$folder/proto.binpb"

format: .venv/dev.done
	$(BIN)/ruff check --fix --exit-zero --quiet .
	$(BIN)/ruff format .
	@[ ! -d .tools/web ] || $(PRETTIER) --write

stubs: .venv/dev.done ## After changing a .proto file
	scripts/stubs.sh

reference: .venv/dev.done ## After changing a command or a setting
	$(BIN)/python -m scripts.reference

pins: ## After changing dependencies in pyproject.toml; needs uv
	$(PIN) --group dev --group bench -o requirements/dev.txt
	$(PIN) -c requirements/dev.txt -o requirements/run.txt
	$(PIN) -c requirements/run.txt --format pylock.toml | $(PYTHON) scripts/wheels.py --record
PIN := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

fuzz: .venv/dev.done ## Fuzz the NDJSON decoder for FUZZ_SECONDS (Linux)
	$(BIN)/python -m pip install --quiet -r requirements/fuzz.txt
	$(BIN)/python -m tests.gateway.aegis.fuzz_ndjson -max_total_time=$(or $(FUZZ_SECONDS),600)

bench: .venv/dev.done ## Speed and memory; see docs/benchmarks.md
	$(BIN)/python -m bench.speed $(ARGS)

bench-hooks: .venv/dev.done ## The speed of the hook and of importing; see docs/agents.md
	$(BIN)/python -m bench.agent $(ARGS)

bench-start: .venv/dev.done ## How long commands take, and a server on demand; see docs/install.md
	$(BIN)/python -m compileall -q proto services
	$(BIN)/python -m bench.start $(ARGS)

bench-redaction: .venv/dev.done ## Redaction's mistakes on real sessions; see docs/redaction.md
	$(BIN)/python -m bench.redaction $(ARGS)

bench-cluster: .venv/dev.done .tools/kubernetes/bin/etcd-3.5 ## Faults and sizing; see docs/cluster.md
	$(BIN)/python -m loredb_query.models.files
	PATH="$(CURDIR)/.tools/kubernetes/bin:$$PATH" scripts/isolated.sh $(BIN)/python -m bench.cluster $(ARGS)

bench-sql: .venv/dev.done .tools/postgres ## The mirror's lag, and the time of a copy; see docs/sql.md
	PATH="$(CURDIR)/.tools/postgres/bin:$$PATH" $(BIN)/python -m bench.sql $(ARGS)

eval: .venv/dev.done ## Recall quality; see docs/recall.md
	$(BIN)/python -m bench.quality $(ARGS)

eval-hooks: .venv/dev.done ## Notes and their delivery, on real sessions; see docs/evaluation.md
	$(BIN)/python -m bench.sessions $(ARGS)

eval-curation: .venv/dev.done ## Recall before and after a cycle, and load; see docs/curation.md
	$(BIN)/python -m bench.curation $(ARGS)

.tools/kubernetes/bin/etcd-3.5:
	scripts/kubernetes-tools.sh $(CURDIR)/.tools/kubernetes

.tools/delivery:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge traefik=3.7.1 actionlint=1.7.12

.tools/postgres:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge postgresql=18.6 pgvector=0.8.1

.tools/git:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge git=2.56.0

.tools/go/bin/protoc-gen-go:
	scripts/go-tools.sh $(CURDIR)/.tools/go

.tools/s3:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge seaweedfs=4.18

.tools/proto:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge buf=1.66.0 grpcurl=1.9.3

.tools/hosts: PACKAGES := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
  @google/gemini-cli@0.72.0 @github/copilot@1.0.102 opencode-ai@1.19.5
.tools/web: PACKAGES := typescript@7.1.2 prettier@3.10.3 axe-core@4.14.1
.tools/hosts .tools/web:
	npm install --silent --no-audit --no-fund --prefix $@.new $(PACKAGES)
	mv $@.new $@

$(BIN)/python:
	@scripts/make-venv.sh "$(PYTHON)" .venv

.venv/%.done: requirements/%.txt pyproject.toml | $(BIN)/python
	@echo "Installing dependencies into .venv. The first time takes a minute or two."
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check -r $<
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps --editable .
	@$(BIN)/python -m compileall -q proto storage_node query_node gateway services
	@touch $@
