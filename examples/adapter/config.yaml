platform:
  url: ${PLATFORM_URL}
  auth_header: X-API-Key
  api_key: ${PLATFORM_API_KEY}
state: state.db
trackers:
  files:
    type: folder
    root: ${TICKETS}         # holds the file "token", and a folder per destination
    token: ${FOLDER_TOKEN}
routes:
  - tracker: files
    into: security
