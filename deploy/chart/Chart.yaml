apiVersion: v2
name: bellows
description: A Kubernetes node autoscaler for AWS, Azure, GCE and Cluster API
type: application
version: 0.1.0
