levada_import(aws-cpp-sdk-core aws/core/Aws.h)
levada_import(aws-cpp-sdk-s3 aws/s3/S3Client.h)
levada_import(aws-crt-cpp aws/crt/Api.h)
levada_module(storage levada_model levada_config aws-cpp-sdk-core aws-cpp-sdk-s3 aws-crt-cpp curl)
