# Keeps the site that wholinks.toml describes up to date on GitHub Pages.
name: wholinks

on:
  # Common Crawl has a release a month, on no fixed day. A run that finds no new one downloads none.
  schedule:
    - cron: "23 4 * * 2"
  push:
    branches: [main, master]
  workflow_dispatch:
    inputs:
      first-run:
        description: "First run: no site has been published yet"
        type: boolean
        default: false

permissions: {}

# Each run starts from the site that the one before has deployed.
concurrency: wholinks

jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: pages
        uses: actions/configure-pages@v6
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - name: Install wholinks
        env:
          # A URL, such as "wholinks @ git+https://HOST/PATH@COMMIT". The name alone could fetch a stranger's package.
          REQUIREMENT: ""
        run: pip install "${REQUIREMENT:?Set it in this workflow to where wholinks comes from.}"
      - name: Fetch the published site and bring it up to date
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
          WHOLINKS_FIRST_RUN: ${{ inputs.first-run }}
        run: wholinks update --base-url "$SITE_URL" -o "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # GitHub turns a schedule off after 60 days without activity. Enabling the workflow starts those days again.
  keep-schedule:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      actions: write
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --method PUT "repos/$GITHUB_REPOSITORY/actions/workflows/wholinks.yml/enable"
