// Type-checks tsconfig.json and every project that it references, with the project's own TypeScript.
// `tsc --noEmit` follows no references, and `tsc --build` writes output and trusts time stamps.
const { spawnSync } = require("child_process");
const path = require("path");

const NOTHING_TO_CHECK = 9;
const folder = process.cwd();

let manifest;
try {
  manifest = require.resolve("typescript/package.json", { paths: [folder] });
} catch {
  console.error("typescript was not found in node_modules");
  process.exit(1);
}
const { version, bin } = require(manifest);
const home = path.dirname(manifest);

function checkAll(ts) {
  const names = { getCanonicalFileName: (name) => name, getCurrentDirectory: () => folder, getNewLine: () => "\n" };
  let failed = false;
  let checked = 0;
  const print = (diagnostics) => {
    failed = failed || diagnostics.some((diagnostic) => diagnostic.category === ts.DiagnosticCategory.Error);
    process.stdout.write(ts.formatDiagnostics(diagnostics, names));
  };
  const reader = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: (diagnostic) => print([diagnostic]) };
  const configs = new Set([path.join(folder, "tsconfig.json")]);
  for (const file of configs) {
    const config = ts.getParsedCommandLineOfConfigFile(file, {}, reader);
    if (!config) continue;
    const { fileNames: rootNames, options, projectReferences = [] } = config;
    for (const reference of projectReferences) configs.add(path.resolve(ts.resolveProjectReferencePath(reference)));
    print(ts.getConfigFileParsingDiagnostics(config));
    if (rootNames.length === 0) continue;
    checked += rootNames.length;
    // As an editor does: read a referenced project's sources, not what was last built from them.
    const host = { ...ts.createCompilerHost(options), useSourceOfProjectReferenceRedirect: () => true };
    print(ts.getPreEmitDiagnostics(ts.createProgram({ rootNames, options, projectReferences, host })));
  }
  return failed ? 1 : checked ? 0 : NOTHING_TO_CHECK;
}

// From version 7 the compiler is a native program without this API.
function build() {
  const argv = [path.join(home, bin.tsc), "--build", "--force", "--pretty", "false"];
  return spawnSync(process.execPath, argv, { stdio: "inherit" }).status ?? 1;
}

process.exitCode = parseInt(version, 10) >= 7 ? build() : checkAll(require(home));
