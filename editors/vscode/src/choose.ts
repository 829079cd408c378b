// Works out what a command is meant for: the clicked row, the preview in front, or the only candidate. Otherwise it asks.
import * as vscode from "vscode";
import { inlineIcon } from "./icons";
import { fileRole, inOrder, origin } from "./names";
import { previewIn, previewTarget } from "./preview";
import type { Change, State, Target } from "./protocol";
import { Row } from "./rows";
import { plainLabel, plural } from "./text";

/** Takes what VS Code passes to a command. */
export function targetOf(source: unknown): Target {
  if (source instanceof Row) return source.target;
  const shown = source instanceof vscode.Uri ? previewTarget(source) : undefined;
  return shown ?? previewIn(vscode.window.tabGroups.activeTabGroup.activeTab) ?? {};
}

export async function chooseProposal({ proposals }: State, { proposalId }: Target): Promise<Target | undefined> {
  if (proposalId !== undefined) return { proposalId };
  const items = proposals.map((proposal) => changeItem("patch", proposal));
  const chosen = await pick(items, "Which patch?", "no patch is proposed for this workspace");
  return chosen && { proposalId: chosen.id, implied: items.length === 1 };
}

export async function chooseTurn({ turns }: State, { turnId }: Target): Promise<Target | undefined> {
  if (turnId !== undefined) return { turnId };
  const items = turns.map((turn) => changeItem("turn", turn));
  const chosen = await pick(items, "Which turn?", "no agent's turn is shown for this workspace");
  return chosen && { turnId: chosen.id };
}

export async function chooseApplied({ applied }: State, { proposalId }: Target): Promise<Target | undefined> {
  if (applied.some(({ id }) => id === proposalId)) return { proposalId };
  const revertible = applied.filter(({ reverted }) => !reverted);
  const items = revertible.map((patch) => ({ id: patch.id, label: plainLabel(origin("patch", patch)), detail: plainLabel(patch.title) }));
  const chosen = await pick(items, "Which patch?", "there is no applied patch to revert");
  return chosen && { proposalId: chosen.id };
}

export async function chooseFile(state: State, meant: Target): Promise<Target | undefined> {
  const target = await chooseProposal(state, meant);
  const proposal = state.proposals.find(({ id }) => id === target?.proposalId);
  if (!proposal) return target; // the server says that it has ended
  const items = inOrder(proposal.files).map((file) => ({
    path: file.path,
    label: plainLabel(file.path),
    description: plainLabel(`${fileRole(file)} · ${plural(file.findings.length, "finding")}`),
  }));
  const chosen = await vscode.window.showQuickPick(items, { placeHolder: "Which file?" });
  return chosen && { proposalId: proposal.id, path: chosen.path };
}

export async function chooseFolder(): Promise<{ root: string } | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("open a project's folder first");
  const folder = folders.length === 1 ? folders[0] : await vscode.window.showWorkspaceFolderPick();
  return folder && { root: folder.uri.fsPath };
}

function changeItem(kind: "patch" | "turn", change: Change): vscode.QuickPickItem & { id: string } {
  const changed = change.files.filter(({ status }) => status !== "untouched");
  return {
    id: change.id,
    label: `${inlineIcon(change.level)} ${plainLabel(change.outcome)}`,
    description: plainLabel(origin(kind, change)),
    detail: plainLabel(changed.map(({ path }) => path).join(", ")),
  };
}

/** Lists the newest first, and asks only if there is a choice. */
async function pick<Item extends vscode.QuickPickItem>(items: Item[], placeHolder: string, ifNone: string): Promise<Item | undefined> {
  if (items.length === 0) void vscode.window.showInformationMessage(`shadowlens: ${ifNone}`);
  if (items.length <= 1) return items[0];
  return vscode.window.showQuickPick(items.toReversed(), { placeHolder, matchOnDescription: true, matchOnDetail: true });
}
