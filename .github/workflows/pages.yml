# Publishes the report of outputs/published. It trains nothing.
# Once, in the repository's settings, choose Pages > Source > GitHub Actions.
name: pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false # let a deployment finish

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make setup TORCH=cpu # spares the download of CUDA
      - run: .venv/bin/repro report output_dir=outputs/published
      - uses: actions/upload-pages-artifact@v3
        with:
          path: outputs/published/report

  deploy:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
