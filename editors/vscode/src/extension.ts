// Wires the extension together. What is shown is decided by `shadowlens lsp`.
import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { whenNeeded } from "./demand";
import { registerMcpServer } from "./mcp";
import { reporting } from "./notices";
import { Previews } from "./preview";
import { Server } from "./server";
import { createStatus } from "./status";
import { Tools } from "./tools";
import { createView } from "./view";

/** VS Code waits for deactivate but passes it nothing, so the server has to be kept here. */
let active: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Shadowlens", { log: true });
  const server = new Server(context, log);
  const previews = new Previews(server);
  const tools = new Tools(context, log);
  const binaryChanged = new vscode.EventEmitter<void>();
  const start = () => {
    if (!server.wanted) void reporting(log, () => server.client());
  };
  const restart = () => {
    if (server.wanted) void reporting(log, () => server.restart());
  };

  active = server;
  context.subscriptions.push(
    log,
    previews,
    binaryChanged,
    createStatus(server),
    createView(server, start),
    registerCommands(server, tools, log),
    registerMcpServer(context, binaryChanged.event),
    server.onDidStart((client) => tools.check(client)),
    server.onDidAskForPreview(({ proposalId, path }) => reporting(log, () => previews.open(proposalId, path))),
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
