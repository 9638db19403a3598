import { type Handler, replaceInBody } from "../handler";

/** moto lists a launch template's own tags among those that it gives to what it launches. */
export const launchTemplateTags: Handler = async (request, next) => {
  const response = await next(request);
  if (request.action !== "DescribeLaunchTemplateVersions") return response;
  return replaceInBody(
    response,
    /<item><resourceType>launch-template<\/resourceType>.*?<\/tagSet><\/item>/gs,
    () => "",
  );
};
