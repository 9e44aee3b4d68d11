FROM python:3.11-slim-bookworm AS build
# hnswlib is compiled here, and would otherwise use every instruction that the builder's CPU has.
ENV PREFIX=/opt/loredb HNSWLIB_NO_NATIVE=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY requirements/run.txt requirements/
RUN python -m venv "$PREFIX" && "$PREFIX/bin/pip" install --quiet --requirement requirements/run.txt
COPY . .
RUN "$PREFIX/bin/pip" install --quiet --no-deps .
# The name of a folder in deploy/models, to use in place of the default model and the hub.
ARG MODEL=
RUN if [ -n "$MODEL" ]; then mkdir "$PREFIX/models" && cp -RL "deploy/models/$MODEL" "$PREFIX/models/"; fi
RUN if [ -z "$MODEL" ]; then HF_HOME="$PREFIX/models" "$PREFIX/bin/python" -m loredb_query.models.files; fi
RUN chmod -R a+rX "$PREFIX/models"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/loredb /opt/loredb
ENV PATH=/opt/loredb/bin:$PATH HF_HOME=/opt/loredb/models HF_HUB_OFFLINE=1
ARG MODEL=
ENV LOREDB_EMBEDDER=${MODEL:+/opt/loredb/models/$MODEL}
ENV LOREDB_DATA_DIR=/var/lib/loredb LOREDB_BIND=0.0.0.0
RUN useradd --uid 10001 --no-create-home loredb && install -d -o loredb -m 700 /var/lib/loredb
USER 10001
VOLUME /var/lib/loredb
EXPOSE 9470 9471 9472
HEALTHCHECK --start-period=30s CMD ["loredb", "--health-check"]
ENTRYPOINT ["loredb"]
CMD ["serve"]
