"""Buckets and containers for tests. All kinds have the same few members:

url(path)        where lakevac and deltalake find `path`
env              the variables that lakevac needs
storage_options  the same for deltalake
put, get, keys   contents, through the vendor's own client
"""

import uuid
from pathlib import Path

ACCESS_KEY, SECRET_KEY = "testkey", "testsecret123"


class Bucket:
    scheme = None

    def __init__(self):
        self.name = f"b{uuid.uuid4().hex[:16]}"

    def url(self, path=""):
        return f"{self.scheme}://{self.name}/{path}".rstrip("/")

    @property
    def storage_options(self):
        return dict(self.env)

    def upload(self, directory, prefix):
        for file in Path(directory).rglob("*"):
            if file.is_file():
                self.put(f"{prefix}/{file.relative_to(directory)}", file.read_bytes())

    def download(self, prefix, directory):
        for key in self.keys(f"{prefix}/"):
            file = Path(directory, key.removeprefix(f"{prefix}/"))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(self.get(key))


def s3_environment(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ALLOW_HTTP": "true",
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_REGION": "us-east-1",
    }


class S3Server:
    def __init__(self, endpoint, data=None):
        import boto3

        self.endpoint, self.data = endpoint, data
        self.client = boto3.client(
            "s3",
            endpoint_url=endpoint,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            region_name="us-east-1",
        )


class S3Bucket(Bucket):
    """`client` is boto3's. `options` go to its create_bucket."""

    scheme = "s3"

    def __init__(self, server, **options):
        super().__init__()
        self.server, self.client, self.endpoint = server, server.client, server.endpoint
        self.env = s3_environment(server.endpoint)
        self.client.create_bucket(Bucket=self.name, **options)

    def put(self, key, body=b"x", **options):
        return self.client.put_object(Bucket=self.name, Key=key, Body=body, **options)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self, prefix=""):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix)
        return {item["Key"] for page in pages for item in page.get("Contents", [])}

    def enable_versioning(self):
        self.client.put_bucket_versioning(Bucket=self.name, VersioningConfiguration={"Status": "Enabled"})
