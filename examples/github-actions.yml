# Fails a pull request that makes the system in app.py worse on the audit in audit/.
# Copy it to .github/workflows/. It expects requirements.txt to pin Paribus.
name: Audit

on: pull_request

permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          path: head
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -r head/requirements.txt

      # Only the base's study is kept. Stored replies would hide what the pull request changes.
      - id: kept
        uses: actions/cache/restore@v5
        with:
          path: before
          key: paribus-${{ github.event.pull_request.base.sha }}
      - name: Audit the base
        working-directory: base
        run: paribus run audit --model python:app.py:reply --out ../before
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: steps.kept.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with:
          path: before
          key: ${{ steps.kept.outputs.cache-primary-key }}

      - name: Audit the change
        working-directory: head
        run: paribus run audit --model python:app.py:reply --out ../after
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - name: Compare
        run: paribus compare before after --fail-on worse --junit junit.xml

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: audit
          path: |
            junit.xml
            after/report.html
