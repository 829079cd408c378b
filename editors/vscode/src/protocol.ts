// The parts of the server's own messages that the extension reads. docs/lsp.md describes them.
import { type Diagnostic, type Location, NotificationType, RequestType, RequestType0 } from "vscode-languageclient/node";

/** The argument of each of the server's commands. */
export interface Target {
  proposalId?: string;
  /** The person did not choose the proposal: it is the only one. */
  implied?: boolean;
  path?: string;
  root?: string;
  /** By default the affected tests of a proposal, and all of a real tree. */
  tests?: "all" | "affected";
  runId?: string;
  log?: string;
}

export interface FileName {
  path: string;
  status: "created" | "modified" | "renamed" | "deleted" | "untouched";
}

export interface Finding {
  message: string;
  severity: "error" | "warning" | "info";
  code: string;
  source: string;
  location: Location | null;
}

export interface ProposedFile extends FileName {
  findings: Finding[];
}

/** A changed file that no checker covered or, without a path, a checker that gave no answer. */
export interface Gap {
  path: string | null;
  reason: string;
}

export interface Proposal {
  id: string;
  author: string;
  root: string;
  decision: "apply_patch" | "revise_patch";
  title: string;
  counts: { errors: number; warnings: number; filesChecked: number };
  /** The patch passes only because no checker looked at it. An older server leaves out this and notChecked. */
  nothingChecked?: boolean;
  notChecked?: Gap[];
  files: ProposedFile[];
}

export interface Check {
  id: string;
  author: string;
  message: string;
}

export interface RunCommand {
  text: string;
  status: "pending" | "running" | "passed" | "failed" | "skipped";
  ending: string | null;
  log: string | null;
}

export interface Failure {
  test: string | null;
  message: string;
  path: string | null;
  log: string | null;
  location: Location | null;
}

export interface Run {
  id: string;
  root: string;
  status: "running" | "passed" | "failed";
  title: string;
  outdated: boolean;
  proposalId: string | null;
  commands: RunCommand[];
  failures: Failure[];
  /** Only the tests that can reach the change were asked for. An older server leaves out this and nothingNew. */
  affected?: boolean;
  /** The run has failed, but only for old failures and flaky tests. */
  nothingNew?: boolean;
  tests?: { total: number; ran: number } | null;
}

/** Each list has its oldest entry first. */
export interface State {
  proposals: readonly Proposal[];
  checks: readonly Check[];
  runs: readonly Run[];
}

export const emptyState: State = { proposals: [], checks: [], runs: [] };

export interface PreviewFile extends FileName {
  original: string;
  patched: string;
  diagnostics: Diagnostic[];
}

export interface Health {
  folders: { pythonFiles: number; tools: Record<string, { available: boolean }>; issue: string | null }[];
}

export const stateChanged = new NotificationType<State>("shadowlens/stateChanged");
export const stateRequest = new RequestType0<State, void>("shadowlens/state");
export const showPreview = new NotificationType<{ proposalId: string; path: string }>("shadowlens/showPreview");
export const previewRequest = new RequestType<Target, { files: PreviewFile[] }, void>("shadowlens/preview");
export const healthRequest = new RequestType0<Health, void>("shadowlens/health");
