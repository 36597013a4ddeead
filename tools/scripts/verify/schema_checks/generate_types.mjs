// Print the TypeScript types of the schema at the path argv[2], with the root type named Root.
import { readFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const schema = JSON.parse(readFileSync(process.argv[2], "utf8"));
process.stdout.write(await compile({ ...schema, title: "Root" }, "Root"));
