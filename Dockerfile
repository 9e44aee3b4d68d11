ARG BASE=python:3.11-slim-bookworm

# hnswlib publishes no wheel. It is compiled here, so that the image needs no compiler.
FROM $BASE AS compiler
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
# Without the variable, it would use every instruction that the builder's CPU has. The version is
# that of requirements/run.txt, which is not read here so that no other pin compiles it again.
RUN python -m venv /tools && HNSWLIB_NO_NATIVE=1 /tools/bin/pip wheel --quiet --no-cache-dir \
  --no-deps --wheel-dir /wheels hnswlib==0.8.0

# The dependencies are a layer of their own, so that a change to LoreDB alone neither installs them
# again nor makes a node pull them again.
FROM $BASE AS dependencies
RUN useradd --uid 10001 --no-create-home loredb && install -d -o loredb -m 700 /var/lib/loredb /backups
COPY --from=compiler /wheels /usr/src/loredb
COPY requirements/run.txt /usr/src/loredb/
RUN python -m venv /opt/loredb && /opt/loredb/bin/pip install --quiet --no-cache-dir \
  --find-links /usr/src/loredb --requirement /usr/src/loredb/run.txt

# This stage puts LoreDB and its model under /product, laid out as they are in the image.
FROM dependencies AS product
WORKDIR /src
COPY . .
RUN /opt/loredb/bin/pip install --quiet --no-cache-dir --no-deps --no-warn-script-location --root /product .
# The name of a folder in deploy/models, to use in place of the default model and the hub.
ARG MODEL=
ENV HF_HOME=/product/opt/loredb/models
RUN mkdir "$HF_HOME" \
  && if [ -n "$MODEL" ]; then cp -RL "deploy/models/$MODEL" "$HF_HOME/"; \
     else PYTHONPATH=proto:query_node /opt/loredb/bin/python -m loredb_query.models.files; fi \
  && chmod -R a+rX "$HF_HOME"

FROM dependencies
COPY --from=product /product/opt/loredb /opt/loredb
ARG MODEL=
ENV PATH=/opt/loredb/bin:$PATH \
  HF_HOME=/opt/loredb/models \
  HF_HUB_OFFLINE=1 \
  LOREDB_EMBEDDER=${MODEL:+/opt/loredb/models/$MODEL} \
  LOREDB_DATA_DIR=/var/lib/loredb \
  LOREDB_BIND=0.0.0.0
USER 10001
VOLUME /var/lib/loredb
EXPOSE 9470 9471 9472
HEALTHCHECK --start-period=30s CMD ["loredb", "--health-check"]
ENTRYPOINT ["loredb"]
CMD ["serve"]
