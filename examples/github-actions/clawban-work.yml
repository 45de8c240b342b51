# Works through the backlog each night, on several runners at once.
# 1. Commit config/clawban.json, and copy this to .github/workflows/ on the default branch.
# 2. Fill in CLAWBAN_SOURCE and the commits' email address, and install what your checks need.
# 3. Store the secrets CLAWBAN_TOKEN and ANTHROPIC_API_KEY.
# The log and the summary may be public, so they get only numbers and an error's code. Questions are
# on the tickets. To see what a command printed, run `clawban work ticket ID` on your own machine.
name: Clawban work

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  work:
    strategy:
      # One worker's failure must not cut the others off in the middle of a ticket.
      fail-fast: false
      matrix:
        worker: [night-a, night-b, night-c]
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions:
      contents: read
    # Two runs under one name would take each other's tickets for their own.
    concurrency: clawban-work-${{ matrix.worker }}
    steps:
      - uses: actions/checkout@v5
        with:
          # Merging the base needs the history.
          fetch-depth: 0
          # Agents could read a token that is stored in the checkout.
          persist-credentials: false
      - name: Install Clawban
        env:
          # Name a commit, because this code gets the token.
          CLAWBAN_SOURCE: git+https://github.com/OWNER/clawban@COMMIT
        run: pipx install "$CLAWBAN_SOURCE"
      - name: Install what the sandbox needs
        run: |
          sudo apt-get update -q
          sudo apt-get install -qy bubblewrap socat
          # Ubuntu 24.04 denies bubblewrap the user namespaces that it needs.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          bwrap --unshare-user --unshare-net --ro-bind / / true
      - name: Install Claude Code
        run: npm install -g @anthropic-ai/claude-code --allow-scripts=@anthropic-ai/claude-code
      # Install here what your init command and checks need.
      - name: Work until nothing is ready
        env:
          # A member's token. The job's own cannot read Projects, and its pushes start no checks.
          GH_TOKEN: ${{ secrets.CLAWBAN_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          WORKER: ${{ matrix.worker }}
        shell: bash
        run: |
          gh auth setup-git
          git config user.name "Clawban ($WORKER)"
          git config user.email "clawban@example.com"
          clawban work next --until-empty --stack --as "$WORKER" --json 2> /dev/null |
            jq --compact-output '{status, code}'
      - name: Report
        if: always()
        shell: bash
        run: |
          clawban work report --json 2> /dev/null |
            jq --raw-output '.report | .counts + .spent | to_entries[] | "- \(.key): \(.value)"' \
            >> "$GITHUB_STEP_SUMMARY"
