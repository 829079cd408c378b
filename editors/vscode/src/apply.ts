// The editor's part in Apply and Revert: it makes the server's edit, saves the files, and shows the notice.
import * as vscode from "vscode";
import {
  type ApplyWorkspaceEditResult,
  CreateFile,
  type LanguageClient,
  NotificationType,
  RequestType,
  TextDocumentEdit,
  TextEdit,
  type WorkspaceEdit,
} from "vscode-languageclient/node";
import { plainNotice } from "./text";

interface FileList {
  uris: string[];
}

interface AppliedNotice {
  proposalId: string;
  message: string;
  warning: boolean;
  canRevert: boolean;
}

const modifiedRequest = new RequestType<object, FileList, void>("shadowlens/modified");
const saveRequest = new RequestType<FileList, null, void>("shadowlens/save");
const showApplied = new NotificationType<AppliedNotice>("shadowlens/showApplied");

export function serveApply(client: LanguageClient): void {
  client.onRequest(modifiedRequest, () => ({
    uris: vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.toString()),
  }));
  client.onRequest(saveRequest, async ({ uris }) => {
    const modified = uris.map(documentAt).filter((document) => document?.isDirty);
    // The server looks at the disk afterwards, and names what was not saved.
    await Promise.allSettled(modified.map(async (document) => document?.save()));
    return null;
  });
  client.onNotification(showApplied, announce);
}

function documentAt(address: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.parse(address).toString();
  return vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === wanted);
}

async function announce({ proposalId, message, warning, canRevert }: AppliedNotice): Promise<void> {
  const text = plainNotice(message);
  const buttons = canRevert ? ["Revert"] : [];
  const choice = await (warning ? vscode.window.showWarningMessage(text, ...buttons) : vscode.window.showInformationMessage(text, ...buttons));
  if (choice) await vscode.commands.executeCommand("shadowlens.revert", { proposalId });
}

/**
 * Makes the server's edit, but creates each new file with its text in one step. LSP has to create it empty and then edit it.
 * That edit would go to the document that VS Code keeps of an earlier file of the name, and once saved it makes Undo fail halfway.
 */
export async function applyEdit(client: LanguageClient, edit: WorkspaceEdit): Promise<ApplyWorkspaceEditResult> {
  const steps = edit.documentChanges ?? [];
  const newFiles = new Map<string, string>();
  const others = steps.filter((step) => {
    if (CreateFile.is(step) && !documentAt(step.uri)?.isDirty) {
      newFiles.set(step.uri, "");
    } else if (TextDocumentEdit.is(step) && newFiles.has(step.textDocument.uri)) {
      newFiles.set(step.textDocument.uri, step.edits.map((fill) => (TextEdit.is(fill) ? fill.newText : "")).join(""));
    } else {
      return true;
    }
    return false;
  });
  const converted = await client.protocol2CodeConverter.asWorkspaceEdit({ documentChanges: others });
  for (const [uri, text] of newFiles) converted.createFile(vscode.Uri.parse(uri), { contents: Buffer.from(text) });

  // Nothing may be awaited between this check and the edit.
  if (others.some((step) => TextDocumentEdit.is(step) && isOutdated(step))) {
    return { applied: false, failureReason: "a file has just changed; try again" };
  }
  return { applied: await vscode.workspace.applyEdit(converted) };
}

function isOutdated({ textDocument: { uri, version } }: TextDocumentEdit): boolean {
  const document = documentAt(uri);
  return version !== null && document !== undefined && document.version !== version;
}
