apiVersion: v2
name: hallwatch
description: Hallwatch for many homes, with an outside PostgreSQL.
version: 0.1.0
appVersion: 0.1.0
