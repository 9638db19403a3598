import {
  CompleteMultipartUploadCommand,
  type CompletedPart,
  CreateMultipartUploadCommand,
  HeadObjectCommand,
  type S3Client,
  UploadPartCopyCommand,
} from "@aws-sdk/client-s3";

/** One call copies 5 GB at most. A part this size is copied well within the time that a client waits. */
const PART_BYTES = 2 ** 28;

/** Copies an object of any size within its bucket. The copy appears only when it is whole. */
export async function copyObject(s3: S3Client, Bucket: string, source: string, Key: string): Promise<void> {
  const { ContentLength: size = 0 } = await s3.send(new HeadObjectCommand({ Bucket, Key: source }));
  const { UploadId } = await s3.send(new CreateMultipartUploadCommand({ Bucket, Key }));
  const upload = { Bucket, Key, UploadId };
  const Parts: CompletedPart[] = [];
  for (let start = 0; start < size; start += PART_BYTES) {
    const PartNumber = Parts.length + 1;
    // S3 takes no range of a small object.
    const CopySourceRange = size > PART_BYTES ? `bytes=${start}-${Math.min(start + PART_BYTES, size) - 1}` : undefined;
    const part = { ...upload, PartNumber, CopySource: `${Bucket}/${source}`, CopySourceRange };
    Parts.push({ PartNumber, ETag: (await s3.send(new UploadPartCopyCommand(part))).CopyPartResult?.ETag });
  }
  await s3.send(new CompleteMultipartUploadCommand({ ...upload, MultipartUpload: { Parts } }));
}
