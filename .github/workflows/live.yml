# Opens a pull request when Azure differs from live/. aks-drydock's docs/automation.md says how to set it up.
name: live

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash
    working-directory: .

jobs:
  list:
    # Off until the repository has been told of an identity that may read.
    if: vars.AZURE_READER_CLIENT_ID != '' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      environments: ${{ steps.list.outputs.environments }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - name: List the environments
        id: list
        run: |
          node >> "$GITHUB_OUTPUT" <<'END'
          const files = require("node:fs").readdirSync("environments");
          const names = files.flatMap((file) => /^([^.#~].*)\.ya?ml$/i.exec(file)?.[1] ?? []);
          console.log("environments=" + JSON.stringify(names));
          END

  pull:
    name: ${{ matrix.environment }}
    needs: list
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        environment: ${{ fromJSON(needs.list.outputs.environments) }}
    concurrency:
      group: live-${{ matrix.environment }}
    permissions:
      contents: write
      id-token: write
      pull-requests: write
    env:
      ENVIRONMENT: ${{ matrix.environment }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm, cache-dependency-path: "**/package-lock.json" }
      - run: npm ci
      - name: Read Azure
        run: node dist/cli.js pull "$ENVIRONMENT"
        env:
          ARM_USE_OIDC: "true"
          ARM_CLIENT_ID: ${{ vars.AZURE_READER_CLIENT_ID }}
      - name: Open, update or close the pull request
        run: |
          folder="live/$ENVIRONMENT"
          branch="drydock/$GITHUB_WORKFLOW/$ENVIRONMENT"
          # A fork may have a branch of the same name.
          open=$(gh pr list --head "$branch" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          difference=$(git status --porcelain -- "$folder")
          if [ -z "$difference" ]; then
            if [ -n "$open" ]; then gh pr close "$open" --comment "Azure is as main has it again."; fi
            exit
          fi

          gh auth setup-git
          # An open pull request keeps its commits, since somebody may have added one.
          if [ -n "$open" ]; then
            git fetch --quiet origin "$branch"
            git reset --quiet FETCH_HEAD
          fi
          # `git add` would fail once the environment is down and no file is left.
          git ls-files -z --modified --others --exclude-standard -- "$folder/*.json" | git update-index --add --remove -z --stdin
          if git diff --cached --quiet; then exit; fi
          git -c user.name="github-actions[bot]" -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --quiet --message "Record what Azure has of $ENVIRONMENT"
          if [ -n "$open" ]; then
            git push origin "HEAD:refs/heads/$branch"
          else
            git push --force origin "HEAD:refs/heads/$branch"
            gh pr create --base main --head "$branch" --title "$ENVIRONMENT has changed in Azure" \
              --body "Azure differs from $folder, by a deployment or by somebody's hand. Merging records that, and changes nothing in Azure."
          fi
        env:
          GH_TOKEN: ${{ github.token }}
