// Offers `shadowlens mcp` to VS Code's own agent.
import * as vscode from "vscode";
import { findBinary } from "./binary";

export function registerMcpServer(context: vscode.ExtensionContext, onDidChangeBinary: vscode.Event<void>): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const causes: vscode.Event<unknown>[] = [onDidChangeBinary, vscode.workspace.onDidChangeWorkspaceFolders, vscode.workspace.onDidGrantWorkspaceTrust];
  const provider = vscode.lm.registerMcpServerDefinitionProvider("shadowlens", {
    onDidChangeMcpServerDefinitions: changed.event,
    async provideMcpServerDefinitions() {
      if (!vscode.workspace.isTrusted) return []; // its verify tool runs the project's code
      const definition = new vscode.McpStdioServerDefinition("shadowlens", await findBinary(context), ["mcp"]);
      definition.cwd = vscode.workspace.workspaceFolders?.[0]?.uri;
      return [definition];
    },
  });
  return vscode.Disposable.from(provider, changed, ...causes.map((cause) => cause(() => changed.fire())));
}
