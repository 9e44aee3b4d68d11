# Publishes the image, the chart and both wheels for a tag such as v0.2.0.
# This has never run. "Publishing a release" in docs/operations.md says what it needs.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency: release

defaults:
  run:
    shell: bash

jobs:
  # Nothing is published unless this passes. It has no secret, as it runs others' build tools.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check the tag and the settings
        run: |
          : "${REGISTRY:?set the repository variable REGISTRY to HOST/PATH}"
          version=${GITHUB_REF_NAME#v}
          expect() { grep -qxF "$1" "$2" || { echo "$2 lacks the line: $1" >&2; exit 1; }; }
          expect "__version__ = \"$version\"" proto/loredb/__init__.py
          expect "version: $version" charts/loredb/Chart.yaml
          expect "appVersion: $version" charts/loredb/Chart.yaml
      - name: Package the chart, naming the published image
        run: |
          sed -i "s|^  repository: loredb$|  repository: $REGISTRY/loredb|" charts/loredb/values.yaml
          helm lint --strict charts/loredb
          helm package charts/loredb --destination dist/chart
      - name: Build the wheels
        run: python3 -m pip wheel --no-deps --wheel-dir dist/wheels . ./client
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
          if-no-files-found: error

  registry:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: release
    permissions:
      contents: read
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Build the image, and see that it starts
        run: |
          docker build --tag loredb \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" .
          docker run --detach --name trial --read-only --tmpfs /tmp --cap-drop ALL --network none \
            --env LOREDB_AUTH_TOKEN=trial loredb
          timeout 120 sh -c 'until docker exec trial loredb --health-check; do sleep 1; done'
      - name: Push the image, and then the chart
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          host=${REGISTRY%%/*}
          image=$REGISTRY/loredb:${GITHUB_REF_NAME#v}
          docker login "$host" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          docker tag loredb "$image"
          docker push "$image"
          helm registry login "$host" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
          helm push dist/chart/*.tgz "oci://$REGISTRY/charts"

  release:
    needs: registry
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # to make the release
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Make a GitHub release with the wheels and the chart
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" wheels/*.whl chart/*.tgz \
            --repo "$GITHUB_REPOSITORY" --verify-tag --notes "CHANGELOG.md lists the changes."

  pypi:
    needs: registry
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    environment: release
    permissions:
      id-token: write # for trusted publishing, which needs no stored token
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
