// Decides when a window needs the server. Starting it starts the daemon, which most windows have no use for.
import fs from "node:fs";
import path from "node:path";
import * as vscode from "vscode";

const socketPollMs = 2000;

/** Calls start once: when Python turns up, or when a daemon runs, since that may hold results for any language. */
export function whenNeeded(log: vscode.LogOutputChannel, start: () => void): vscode.Disposable {
  let waiting = true;
  const socket = daemonSocket();
  const listeners = [vscode.workspace.onDidOpenTextDocument(seeDocument), vscode.workspace.onDidChangeWorkspaceFolders(search)];
  fs.watchFile(socket, { interval: socketPollMs, persistent: false }, seeSocket);

  function dispose(): void {
    waiting = false;
    fs.unwatchFile(socket, seeSocket);
    for (const listener of listeners) listener.dispose();
  }

  function needed(): void {
    if (!waiting) return;
    dispose();
    start();
  }

  function seeSocket(): void {
    if (fs.existsSync(socket)) needed();
  }

  function seeDocument(document: vscode.TextDocument): void {
    if (document.languageId === "python" && document.uri.scheme === "file") needed();
  }

  async function search(): Promise<void> {
    const found = await vscode.workspace.findFiles("**/{*.py,*.pyi,pyproject.toml}", "**/{node_modules,.*}/**", 1);
    if (found.length > 0) needed();
    else if (waiting) log.info("There is no Python here. The server will start when a daemon runs, or with the first command.");
  }

  seeSocket();
  vscode.workspace.textDocuments.forEach(seeDocument);
  void search();
  return new vscode.Disposable(dispose);
}

function daemonSocket(): string {
  return path.join(process.env.SHADOWLENS_RUNTIME_DIR || `/tmp/shadowlens-${process.getuid?.() ?? 0}`, "daemon.sock");
}
