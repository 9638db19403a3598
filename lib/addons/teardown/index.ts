export { Teardown, type TeardownOptions, type TeardownProps } from "./teardown";
