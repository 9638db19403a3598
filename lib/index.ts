export * from "./core";
export * from "./network";
export * from "./identity";
export * from "./pki";
export * from "./host";
export * from "./endpoint";
export * from "./control-plane";
export * from "./cluster";
