// Judges GraphQL exchanges by GitHub's published schema. It reads [{query, variables, reply}] on stdin, and
// writes a list of complaints for each: about the query, and about data that the schema would not let through.
const fs = require('node:fs');
const { isDeepStrictEqual } = require('node:util');
const { buildClientSchema, executeSync, parse, validate } = require('graphql');

const schema = buildClientSchema(JSON.parse(fs.readFileSync(`${__dirname}/node_modules/@octokit/graphql-schema/schema.json`, 'utf8')));

function judge({ query, variables, reply }) {
  const document = parse(query);
  const invalid = validate(schema, document);
  if (invalid.length > 0) return invalid.map(String);
  const result = executeSync({
    schema, document, variableValues: variables, rootValue: reply.data,
    fieldResolver: (source, _args, _context, info) => source[info.path.key],
    typeResolver: (_value, _context, info) => info.fieldNodes[0].selectionSet.selections[0].typeCondition.name.value,
  });
  if (result.errors) return result.errors.map(String);
  return isDeepStrictEqual(JSON.parse(JSON.stringify(result.data)), reply.data) ? [] : ['the data is not what the query selects'];
}

process.stdout.write(JSON.stringify(JSON.parse(fs.readFileSync(0, 'utf8')).map(judge)));
