// No Go lives here. This file keeps ./... out of node_modules, where some packages ship Go sources.
module shadowlens/editors/vscode

go 1.26
