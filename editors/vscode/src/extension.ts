// Wires the extension together. What is shown is decided by `shadowlens lsp`.
import * as vscode from "vscode";
import { packedPath } from "./binary";
import { registerCommands } from "./commands";
import { whenNeeded } from "./demand";
import { renewCopy } from "./link";
import { registerMcpServer } from "./mcp";
import { reportFailure } from "./notices";
import { Previews } from "./preview";
import { Server } from "./server";
import { Setup } from "./setup";
import { createStatus } from "./status";
import { createView } from "./view";

/** VS Code waits for deactivate but passes it nothing, so the server has to be kept here. */
let active: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("Shadowlens", { log: true });
  await reportFailure(log, () => renewCopy(context, packedPath(context))); // the server may be started from that copy
  const server = new Server(context, log);
  const previews = new Previews(server);
  const setup = new Setup(context, server, log);
  const binaryChanged = new vscode.EventEmitter<void>();
  const start = () => {
    if (!server.wanted) void reportFailure(log, () => server.client());
  };
  const restart = () => {
    if (server.wanted) void reportFailure(log, () => server.restart());
  };

  active = server;
  context.subscriptions.push(
    log,
    previews,
    setup,
    binaryChanged,
    createStatus(server),
    createView(server, setup.steps, start),
    registerCommands(server, setup, log),
    registerMcpServer(context, binaryChanged.event),
    server.onDidAskForPreview((target) => reportFailure(log, () => previews.open(target))),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("shadowlens.path")) binaryChanged.fire();
    }),
    binaryChanged.event(restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    whenNeeded(log, start),
  );
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}
