apiVersion: v2
name: objects
description: Installs the objects in its values as they are.
version: 1.0.0
