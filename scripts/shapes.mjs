// Turns the public types into the shapes that lib/core/check-arguments.ts checks against, so that each is written once.
import { writeFileSync } from "node:fs";
import { Node, Project, Scope, ts } from "ts-morph";

/** Types whose values have a check of their own, or are made by the library with more than the type shows. */
const UNCHECKED = ["KubernetesObject", "JoinContract"];
/** The constructs library checks these. */
const PLACE = ["scope", "stack", "id"];

export function buildShapes() {
  const project = new Project({ compilerOptions: { strict: true, types: [], lib: ["lib.es2022.d.ts"] } });
  const file = project.addSourceFileAtPath("dist/library/index.d.ts");
  const ids = new Map();
  const shapes = [];

  /** The index of a type's shape. Types may refer to themselves. */
  function idOf(whole) {
    const type = whole.isUnknown() ? whole : whole.getNonNullableType();
    if (!ids.has(type.compilerType)) {
      const id = shapes.push(undefined) - 1;
      ids.set(type.compilerType, id);
      shapes[id] = shapeOf(type);
    }
    return ids.get(type.compilerType);
  }

  function shapeOf(type) {
    const name = type.getSymbol()?.getName();
    if (type.isAny() || type.isUnknown() || UNCHECKED.includes(name)) return { kind: "any" };
    if (name === "IResolvable") return { kind: "token" };
    if (type.isString() || type.isTemplateLiteral()) return { kind: "string" };
    if (type.isNumber()) return { kind: "number" };
    if (type.isBooleanLiteral()) return { kind: "literal", value: type.getText() === "true" };
    if (type.isLiteral()) return { kind: "literal", value: type.getLiteralValue() };
    if (type.isUnion()) {
      const members = type.getUnionTypes();
      // Text of a pattern, such as a version, has a check that can say more.
      if (members.some((it) => it.isTemplateLiteral())) return { kind: "string" };
      return { kind: "union", members: members.map(idOf) };
    }
    if (type.isArray() || type.isReadonlyArray()) return { kind: "list", item: idOf(type.getTypeArguments()[0]) };
    if (type.getCallSignatures().length > 0) return { kind: "function" };
    if (type.isClass()) {
      const factories = (file.getClass(name)?.getStaticMethods() ?? [])
        .filter((it) => it.getReturnType() === type)
        .map((it) => `${name}.${it.getName()}`);
      return { kind: "instance", name, factories };
    }
    const properties = type.getProperties();
    const rest = type.getFlags() & ts.TypeFlags.NonPrimitive ? shapes.push({ kind: "any" }) - 1 : undefined;
    const index = type.getStringIndexType();
    return {
      kind: "object",
      fields: Object.fromEntries(properties.map((it) => [it.getName(), idOf(it.getTypeAtLocation(file))])),
      required: properties.filter((it) => !mayBeAbsent(it, it.getTypeAtLocation(file))).map((it) => it.getName()),
      rest: index ? idOf(index) : rest,
    };
  }

  function parametersOf(node) {
    const parameters = node.getParameters().filter((it) => !PLACE.includes(it.getName()));
    return parameters.map((it) => ({
      name: Node.isIdentifier(it.getNameNode()) ? it.getName() : "props",
      shape: idOf(it.getType()),
      optional: it.isOptional(),
    }));
  }

  const calls = {};
  for (const owner of file.getClasses().filter((it) => it.getName() !== "ConfigError")) {
    for (const node of [...owner.getConstructors(), ...owner.getMethods()]) {
      const name = Node.isMethodDeclaration(node) ? `${owner.getName()}.${node.getName()}` : owner.getName();
      const parameters = node.getScope() === Scope.Public ? parametersOf(node) : [];
      if (parameters.length > 0) calls[name] = parameters;
    }
  }
  writeFileSync("dist/library/shapes.json", JSON.stringify({ calls, shapes }));
}

function mayBeAbsent(property, type) {
  return property.isOptional() || type.isNullable();
}
