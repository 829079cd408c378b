// Tells the person of failures.
import * as vscode from "vscode";
import { plainNotice, reason } from "./text";

/** Runs work, and turns its failure into a notification. It never rejects. */
export async function reportFailure(log: vscode.LogOutputChannel, work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    log.error(reason(error));
    void vscode.window.showErrorMessage(plainNotice(`shadowlens: ${reason(error)}`), "Show Output").then((choice) => {
      if (choice) log.show();
    });
  }
}
