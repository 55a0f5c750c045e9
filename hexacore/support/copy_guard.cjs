// Keeps a Node.js that runs in a scratch copy out of the real tree. See hexacore/copies/guards.py.
"use strict";

const fs = require("fs");
const path = require("path");
const { fileURLToPath } = require("url");

const { closeSync, existsSync, openSync, readFileSync, writeSync } = fs;
const realpath = fs.realpathSync.native;

// For each function that changes files: the positions of the paths that it changes.
const FOLLOW_LINKS = { appendFile: [0], chmod: [0], copyFile: [1], cp: [1], truncate: [0], utimes: [0], writeFile: [0] };
const KEEP_LINKS = { link: [0, 1], mkdtemp: [0], rename: [0, 1], rm: [0], rmdir: [0], symlink: [1], unlink: [0] };
const WRITE_FLAGS = fs.constants.O_WRONLY | fs.constants.O_RDWR | fs.constants.O_CREAT | fs.constants.O_TRUNC;

const isWithin = (file, folder) => file === folder || file.startsWith(folder + path.sep);

/** The absolute path that an argument names, or null for a descriptor. */
function absolute(argument) {
  if (argument && argument.protocol === "file:") return fileURLToPath(argument.href);
  return typeof argument === "string" || Buffer.isBuffer(argument) ? path.resolve(String(argument)) : null;
}

/** Like realpath, also for a file that does not exist yet. */
function resolved(file) {
  try {
    return realpath(file);
  } catch {
    return path.dirname(file) === file ? file : inResolvedFolder(file);
  }
}

function inResolvedFolder(file) {
  return path.join(resolved(path.dirname(file)), path.basename(file));
}

function install(settings) {
  function note(kind, file) {
    const descriptor = openSync(settings.notes, "a", 0o600);
    writeSync(descriptor, `${kind} ${file}\n`);
    closeSync(descriptor);
  }

  function noteRead(argument) {
    const file = absolute(argument);
    const isReal = file && isWithin(file, settings.real) && !isWithin(file, settings.writable);
    if (isReal && !file.split(path.sep).includes("node_modules") && !isWithin(file, __dirname)) {
      note("loaded", file);
    }
  }

  /** The error for changing the file that an argument names, or null if that is allowed. */
  function refusal(args, position, resolve) {
    const file = absolute(args[position]) && resolve(absolute(args[position]));
    if (!file || isWithin(file, settings.writable)) return null;
    if (![settings.real, ...settings.shared].some((folder) => isWithin(file, folder))) return null;
    // Vitest has TypeScript keep this cache inside Vitest's own package, and fails if it can't be written.
    if (file.endsWith(".tsbuildinfo")) {
      args[position] = path.join(settings.writable, "unused.tsbuildinfo");
      return null;
    }
    note("refused", file);
    const error = new Error(`EACCES: a scratch copy may not change the workspace, '${file}'`);
    return Object.assign(error, { code: "EACCES", path: file });
  }

  /** Have `check` see the arguments of a function's three forms. An error that it returns fails the call. */
  function watch(name, check) {
    const forms = [
      [fs, `${name}Sync`, (error) => { throw error; }],
      [fs, name, (error, args) => process.nextTick(args[args.length - 1], error)],
      [fs.promises, name, (error) => Promise.reject(error)],
    ];
    for (const [owner, key, fail] of forms.filter(([owner, key]) => owner[key])) {
      owner[key] = new Proxy(owner[key], {
        apply(original, self, args) {
          const error = check(args);
          return error ? fail(error, args) : Reflect.apply(original, self, args);
        },
      });
    }
  }

  for (const [functions, resolve] of [[FOLLOW_LINKS, resolved], [KEEP_LINKS, inResolvedFolder]]) {
    for (const [name, positions] of Object.entries(functions)) {
      watch(name, (args) => positions.map((position) => refusal(args, position, resolve)).find(Boolean));
    }
  }
  watch("mkdir", (args) => !existsSync(args[0]) && refusal(args, 0, resolved));
  watch("open", (args) => {
    const flags = args[1];
    const writes = typeof flags === "string" ? /[wa+]/.test(flags) : typeof flags === "number" && flags & WRITE_FLAGS;
    return writes && refusal(args, 0, resolved);
  });
  watch("readFile", ([file]) => noteRead(file));
  require("module").syncBuiltinESMExports();
}

if (process.env.HEXACORE_COPY) install(JSON.parse(readFileSync(process.env.HEXACORE_COPY, "utf8")));
