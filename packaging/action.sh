#!/bin/sh
# The step of action.yml: builds shadowlens from the action's own source, and checks the job's change.
# action.yml sets the variables that GitHub does not.
set -eu

refuse() {
	echo "::error title=shadowlens::$1"
	exit 2
}

# is_true NAME VALUE reads an input that is true or false.
is_true() {
	[ "$2" = true ] || [ "$2" = false ] || refuse "The input $1 must be true or false."
	[ "$2" = true ]
}

if is_true staged "$INPUT_STAGED"; then
	[ -z "$INPUT_SINCE" ] || refuse "The inputs staged and since contradict each other: give one of them."
	set -- --staged
else
	if [ -n "$INPUT_SINCE" ]; then
		base=$INPUT_SINCE
	elif [ -n "${GITHUB_BASE_REF:-}" ]; then
		base=origin/$GITHUB_BASE_REF
	elif [ "$GITHUB_EVENT_NAME" = push ] && [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ]; then
		base=$BEFORE_PUSH
	else
		base=origin/$DEFAULT_BRANCH
	fi
	# What the base has gained since the fork is no part of this change.
	fork=$(git merge-base --end-of-options "$base" HEAD) ||
		refuse "The checkout has no history in common with $base. Give actions/checkout fetch-depth: 0, or name a revision with the input since."
	set -- --since "$fork"
fi

program=$RUNNER_TEMP/shadowlens-action/shadowlens
CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$program" ./cmd/shadowlens

if is_true trust "$INPUT_TRUST"; then
	"$program" trust --yes
fi
exec "$program" check "$@" --install-tools --no-daemon --format github
