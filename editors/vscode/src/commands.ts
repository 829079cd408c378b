// The commands of the palette and the menus. They work out what is meant, and pass it to the server's own commands.
import * as vscode from "vscode";
import { reporting } from "./notices";
import { previewAddress } from "./preview";
import type { Proposal } from "./protocol";
import { fileRole, inOrder, Row } from "./rows";
import type { Server } from "./server";
import { plainLabel, plural } from "./text";
import type { Tools } from "./tools";

export function registerCommands(server: Server, tools: Tools, log: vscode.LogOutputChannel): vscode.Disposable {
  const onProposal = (command: "preview" | "apply" | "verify" | "dismiss", tests?: "all") => async (origin: unknown) => {
    const proposal = await chooseProposal(server, origin);
    if (proposal) await server.execute(command, { proposalId: proposal.id, implied: proposal.implied, tests });
  };
  const commands: Record<string, (origin: unknown) => unknown> = {
    previewPatch: onProposal("preview"),
    applyPatch: onProposal("apply"),
    verifyPatch: onProposal("verify"),
    runAllTests: onProposal("verify", "all"),
    dismissPatch: onProposal("dismiss"),
    previewFile: (origin) => previewFile(server, origin),
    verifyWorkspace: () => verifyWorkspace(server),
    showVerifyLog: (origin) => server.execute("showLog", origin instanceof Row ? origin.target : {}),
    installTools: () => tools.install(),
    restart: () => server.restart(),
    showOutput: () => log.show(),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`shadowlens.${name}`, (origin: unknown) => reporting(log, () => run(origin))),
    ),
  );
}

/** Takes the proposal of the clicked row or of the preview in front, or the only one, which is then implied. Otherwise it asks. */
async function chooseProposal(server: Server, origin: unknown): Promise<(Proposal & { implied?: boolean }) | undefined> {
  await server.client();
  const { proposals } = server.state;
  const uri = origin instanceof vscode.Uri ? origin : vscode.window.activeTextEditor?.document.uri;
  const meant = origin instanceof Row ? origin.target.proposalId : previewAddress(uri)?.proposalId;
  const candidates = proposals.filter(({ id }) => meant === undefined || id === meant).toReversed();
  if (candidates.length === 0) {
    void vscode.window.showInformationMessage(`shadowlens: ${meant ? "that proposal has ended" : "no patch is proposed for this workspace"}`);
  }
  if (candidates.length <= 1) return candidates[0] && { ...candidates[0], implied: meant === undefined };

  const items = candidates.map((proposal) => {
    const changed = proposal.files.filter(({ status }) => status !== "untouched");
    return { proposal, label: plainLabel(proposal.title), detail: plainLabel(changed.map(({ path }) => path).join(", ")) };
  });
  return (await vscode.window.showQuickPick(items, { placeHolder: "Which patch?", matchOnDetail: true }))?.proposal;
}

async function previewFile(server: Server, origin: unknown): Promise<void> {
  const proposal = await chooseProposal(server, origin);
  if (!proposal) return;
  const items = inOrder(proposal.files).map((file) => ({
    path: file.path,
    label: plainLabel(file.path),
    description: `${fileRole(file)} · ${plural(file.findings.length, "finding")}`,
  }));
  const chosen = await vscode.window.showQuickPick(items, { placeHolder: "Which file?" });
  if (chosen) await server.execute("preview", { proposalId: proposal.id, path: chosen.path });
}

async function verifyWorkspace(server: Server): Promise<void> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("open a folder to verify it");
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  if (folder) await server.execute("verify", { root: folder.uri.fsPath });
}
