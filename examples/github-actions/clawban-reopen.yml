# Moves a waiting ticket back to the backlog when a person replies to it.
# 1. Run `clawban setup` on your own machine, and commit config/clawban.json.
# 2. Copy this to .github/workflows/ on the default branch, and fill in CLAWBAN_SOURCE.
name: Clawban auto-reopen

on:
  issue_comment:
    types: [created]

permissions: {}

jobs:
  reopen:
    # The event also fires for pull requests, for bots, and for what Clawban itself posts.
    if: >-
      !github.event.issue.pull_request
      && github.event.issue.state == 'open'
      && github.event.comment.user.type != 'Bot'
      && !startsWith(github.event.comment.body, '<!-- clawban:')
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
      issues: write
    concurrency: clawban-reopen-${{ github.event.issue.number }}
    steps:
      - uses: actions/checkout@v5
        with:
          sparse-checkout: config
          persist-credentials: false
      - name: Install Clawban
        env:
          # Name a commit, because this code gets the token.
          CLAWBAN_SOURCE: git+https://github.com/OWNER/clawban@COMMIT
        run: pipx install "$CLAWBAN_SOURCE"
      - name: Reopen the ticket if it was answered
        env:
          # By other projects' reports, the job's token cannot run `setup` or read a Project, and
          # `reopen` needs neither. Its 1,000 points an hour are enough to reopen 250 tickets.
          # To act as a member, store their token as the secret CLAWBAN_TOKEN.
          GH_TOKEN: ${{ secrets.CLAWBAN_TOKEN || github.token }}
          ISSUE: ${{ github.event.issue.number }}
        # The log may be public, so it gets no title and no error's text.
        shell: bash
        run: |
          clawban reopen "$ISSUE" --json 2> /dev/null | jq --compact-output '{status, code, changed}'
