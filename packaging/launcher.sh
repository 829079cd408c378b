#!/bin/sh
# The npm package's command. Node.js only finds the platform's package, and the program then takes this process's place.
# So it has the streams, the signals and the exit status to itself. A parent that forwarded signals would deliver a Ctrl-C twice.

# shellcheck disable=SC2016 # The expansions are JavaScript's.
program=$(node --input-type=commonjs --eval '
const launcher = require("node:fs").realpathSync(process.argv[1]);
const name = `shadowlens-${process.platform}-${process.arch}`;
try {
	console.log(require("node:module").createRequire(launcher).resolve(`${name}/bin/shadowlens`));
} catch {
	console.error(`shadowlens: the npm package ${name}, which holds the program for this machine, is not installed.`);
	console.error("Install shadowlens again without --omit=optional or, if you install from files, name the file of that package too.");
	process.exitCode = 1;
}' -- "$0" </dev/null) || exit 3

exec "$program" "$@"
