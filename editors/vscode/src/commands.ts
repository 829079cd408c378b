// The commands of the palette and the menus. They work out what is meant, and pass it to the server's own commands.
import * as vscode from "vscode";
import { chooseApplied, chooseFile, chooseFolder, chooseProposal, chooseTurn, targetOf } from "./choose";
import { reportFailure } from "./notices";
import type { Target } from "./protocol";
import type { Server, ServerCommand } from "./server";
import type { Setup } from "./setup";

export function registerCommands(server: Server, setup: Setup, log: vscode.LogOutputChannel): vscode.Disposable {
  const on = (choose: typeof chooseProposal, command: ServerCommand, more?: Target) => async (origin: unknown) => {
    await server.client();
    const target = await choose(server.state, targetOf(origin));
    if (target) await server.execute(command, { ...target, ...more });
  };
  const commands: Record<string, (origin: unknown) => unknown> = {
    previewPatch: on(chooseProposal, "preview"),
    previewFile: on(chooseFile, "preview"),
    applyPatch: on(chooseProposal, "apply"),
    revertPatch: on(chooseApplied, "revert"),
    verifyPatch: on(chooseProposal, "verify"),
    runAllTests: on(chooseProposal, "verify", { tests: "all" }),
    dismissPatch: on(chooseProposal, "dismiss"),
    dismissRow: (origin) => server.execute("dismiss", targetOf(origin)),
    previewTurn: on(chooseTurn, "preview"),
    copyTurnForAgent: on(chooseTurn, "copyTurn"),
    dismissTurn: on(chooseTurn, "dismiss"),
    verifyWorkspace: on(chooseFolder, "verify"),
    showVerifyLog: (origin) => server.execute("showLog", { runId: targetOf(origin).runId }),
    getStarted: () => setup.openWalkthrough(),
    installTools: () => setup.installTools(),
    addToPath: () => setup.addToPath(),
    connectAgent: () => setup.connectAgent(),
    trustProject: () => setup.trustProject(),
    trySamplePatch: () => setup.trySample(),
    restart: () => server.restart(),
    showOutput: () => log.show(),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`shadowlens.${name}`, (origin: unknown) => reportFailure(log, () => run(origin))),
    ),
  );
}
