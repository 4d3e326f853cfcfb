// Starts `tspec lsp`, and adds the commands that run tspec on the open spec.

import { execFile } from "node:child_process";
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** Formats that are one text, with the language to show each in. The others need a folder. */
const DOCUMENTS: Record<string, string> = { text: "plaintext", markdown: "markdown", json: "json" };
const FRAMEWORKS = ["pytest", "vitest", "junit5", "rust", "c", "gherkin"];

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const watcher = vscode.workspace.createFileSystemWatcher("**/*.{tspec,dbc}");
  context.subscriptions.push(watcher, command("tspec.generate", generate), command("tspec.preview", preview));
  client = new LanguageClient(
    "tspec",
    { command: program(), args: ["lsp"] },
    { documentSelector: [{ language: "tspec" }], synchronize: { fileEvents: watcher } },
  );
  await client.start().catch(() => {
    void vscode.window.showErrorMessage(`Cannot start "${program()}". Install tspec, or set tspec.path.`);
  });
}

export function deactivate(): Promise<void> | undefined {
  return client?.stop();
}

function program(): string {
  return vscode.workspace.getConfiguration("tspec").get("path", "tspec");
}

/** Registers a command that works on the active spec, once saved. */
function command(name: string, work: (spec: vscode.TextDocument) => Promise<void>): vscode.Disposable {
  return vscode.commands.registerCommand(name, async () => {
    const spec = vscode.window.activeTextEditor?.document;
    if (spec?.languageId === "tspec" && (!spec.isDirty || (await spec.save()))) {
      await work(spec).catch(showFailure);
    }
  });
}

function showFailure(error: Error): void {
  void vscode.window.showErrorMessage(error.message);
}

function run(verb: string, spec: vscode.TextDocument, flags: string[]): Promise<{ stdout: string; stderr: string }> {
  const options = { cwd: dirname(spec.fileName), maxBuffer: Infinity };
  return new Promise((resolve, reject) => {
    execFile(program(), [verb, spec.fileName, ...flags], options, (error, stdout, stderr) =>
      error ? reject(new Error(stderr || error.message)) : resolve({ stdout, stderr }),
    );
  });
}

async function generate(spec: vscode.TextDocument): Promise<void> {
  const formats = [...Object.keys(DOCUMENTS), ...FRAMEWORKS];
  const format = await vscode.window.showQuickPick(formats, { placeHolder: "Format of the tests" });
  if (format === undefined) return;
  if (format in DOCUMENTS) {
    const { stdout } = await run("gen", spec, ["--emit", format]);
    const tests = await vscode.workspace.openTextDocument({ content: stdout, language: DOCUMENTS[format] });
    await vscode.window.showTextDocument(tests, vscode.ViewColumn.Beside);
    return;
  }
  const folders = await vscode.window.showOpenDialog({
    canSelectFiles: false,
    canSelectFolders: true,
    defaultUri: vscode.Uri.joinPath(spec.uri, ".."),
    openLabel: "Generate here",
  });
  if (folders === undefined) return;
  const { stderr } = await run("gen", spec, ["--emit", format, "-o", folders[0].fsPath]);
  void vscode.window.showInformationMessage(stderr);
}

/** Draws a machine beside the spec, and again on each save. */
async function preview(spec: vscode.TextDocument): Promise<void> {
  const symbols = await vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(
    "vscode.executeDocumentSymbolProvider",
    spec.uri,
  );
  const machines = (symbols ?? [])
    .filter(({ range }) => spec.getText(range).startsWith("machine"))
    .map(({ name }) => name);
  const machine = machines.length > 1 ? await vscode.window.showQuickPick(machines) : machines.at(0);
  if (machines.length > 1 && machine === undefined) return;

  const page = async () => {
    const { stdout } = await run("graph", spec, ["--emit", "svg", ...(machine ? [`--only=${machine}`] : [])]);
    // As an image, nothing in the drawing can run.
    return `<!DOCTYPE html><meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
      <img alt="diagram" style="background: white" src="data:image/svg+xml;base64,${Buffer.from(stdout).toString("base64")}">`;
  };
  const html = await page();
  const panel = vscode.window.createWebviewPanel("tspec.diagram", machine ?? basename(spec.fileName), {
    viewColumn: vscode.ViewColumn.Beside,
    preserveFocus: true,
  });
  panel.webview.html = html;
  const redraw = vscode.workspace.onDidSaveTextDocument((saved) => {
    if (saved === spec) page().then((drawn) => (panel.webview.html = drawn)).catch(showFailure);
  });
  panel.onDidDispose(() => redraw.dispose());
}
