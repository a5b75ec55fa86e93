<!-- What Spark needs to reach S3. hadoop-aws must have the version of the Hadoop inside Spark. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lakevac</groupId>
  <artifactId>s3-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-aws</artifactId>
      <version>3.4.2</version>
    </dependency>
  </dependencies>
</project>
