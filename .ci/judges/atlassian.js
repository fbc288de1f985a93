// Runs Atlassian's own parsers for the tests of the Jira renderers.
//
//   node atlassian.js MODE < cases.json > results.json
//
// Both files hold an array. By MODE, each case and its result are:
//   validate  an ADF document, and the schema's complaints, or "" for none
//   parse     wiki markup, and the ADF document that it means
//   encode    an ADF document, and its wiki markup
"use strict";

const fs = require("node:fs");

const modes = {
  validate() {
    const Ajv = require("ajv");
    const ajv = new Ajv({ schemaId: "auto", logger: false });
    ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
    const schema = `${__dirname}/node_modules/@atlaskit/adf-schema/dist/json-schema/v1/full.json`;
    const valid = ajv.compile(JSON.parse(fs.readFileSync(schema, "utf8")));
    return (doc) => (valid(doc) ? "" : ajv.errorsText(valid.errors.slice(0, 5)));
  },
  parse() {
    const wiki = transformer();
    return (markup) => wiki.parse(markup).toJSON();
  },
  encode() {
    const wiki = transformer();
    const { schema } = wiki.parse("").type;
    return (doc) => wiki.encode(schema.nodeFromJSON(doc));
  },
};

function transformer() {
  const { WikiMarkupTransformer } = require("@atlaskit/editor-wikimarkup-transformer");
  return new WikiMarkupTransformer();
}

const mode = process.argv[2];
if (Object.hasOwn(modes, mode)) {
  const cases = JSON.parse(fs.readFileSync(0, "utf8"));
  process.stdout.write(JSON.stringify(cases.map(modes[mode]())));
} else {
  console.error(`usage: node atlassian.js ${Object.keys(modes).join("|")} < cases.json`);
  process.exitCode = 2;
}
