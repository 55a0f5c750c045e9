// The report that HexaCore's JavaScript test reporters write: a JSON object a line.
// hexacore/parsers/reports/javascript.py reads it.
const { appendFileSync } = require("fs");

const LIMIT = 8000;

function cut(value) {
  if (typeof value !== "string" || value.length <= LIMIT) return value;
  return `${value.slice(0, LIMIT / 2)}\n[…]\n${value.slice(-LIMIT / 2)}`;
}

const path = process.env.HEXACORE_TEST_REPORT;

function write(record) {
  appendFileSync(path, `${JSON.stringify(record, (_key, value) => cut(value))}\n`);
}

/** `names` are the test's suites and its own name; each error has a `message` and a `stack`. */
exports.test = (file, names, status, errors = [], line = null) =>
  write({ file, names, status, errors: errors.slice(0, 20), line });

/** A failure that is no test's: a file that does not load, a hook, an unhandled rejection. */
exports.problem = (file, names, errors) => exports.test(file, names, null, errors);

exports.end = () => write({ end: true });

exports.describe = (error) => ({
  message: `${error && error.name ? `${error.name}: ` : ""}${(error && error.message) || String(error)}`,
  stack: String((error && error.stack) || ""),
});
