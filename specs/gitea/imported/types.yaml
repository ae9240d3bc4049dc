# Written by `mcp-codegen import`, which replaces this folder. Your decisions belong outside it.
imported_types:
  Attachment:
    type: object
    properties:
      browser_download_url:
        type: string
        optional: true
        description: DownloadURL is the URL to download the attachment
      created_at: {type: string, optional: true}
      download_count:
        type: integer
        optional: true
        description: DownloadCount is the number of times the attachment has been downloaded
      id: {type: integer, optional: true, description: ID is the unique identifier for the attachment}
      name: {type: string, optional: true, description: Name is the filename of the attachment}
      size: {type: integer, optional: true, description: Size is the file size in bytes}
      uuid: {type: string, optional: true, description: UUID is the unique identifier for the attachment file}
    description: Attachment a generic attachment
  Comment:
    type: object
    properties:
      assets:
        type: array
        items: Attachment
        optional: true
        description: Attachments contains files attached to the comment
      body: {type: untrusted_text, optional: true, description: Body contains the comment text content}
      created_at: {type: string, optional: true}
      html_url: {type: string, optional: true, description: HTMLURL is the web URL for viewing the comment}
      id: {type: integer, optional: true, description: ID is the unique identifier for the comment}
      issue_url: {type: string, optional: true, description: IssueURL is the API URL for the issue}
      original_author:
        type: string
        optional: true
        description: OriginalAuthor is the original author name (for imported comments)
      original_author_id:
        type: integer
        optional: true
        description: OriginalAuthorID is the original author ID (for imported comments)
      pull_request_url:
        type: string
        optional: true
        description: PRURL is the API URL for the pull request (if applicable)
      updated_at: {type: string, optional: true}
      user: {type: User, optional: true}
    description: Comment represents a comment on a commit or issue
  ExternalTracker:
    type: object
    properties:
      external_tracker_format: {type: string, optional: true, description: External Issue Tracker URL Format.}
      external_tracker_regexp_pattern:
        type: string
        optional: true
        description: External Issue Tracker issue regular expression
      external_tracker_style: {type: string, optional: true}
      external_tracker_url: {type: string, optional: true, description: URL of external issue tracker.}
    description: ExternalTracker represents settings for external tracker
  ExternalWiki:
    type: object
    properties:
      external_wiki_url: {type: string, optional: true, description: URL of external wiki.}
    description: ExternalWiki represents setting for external wiki
  InternalTracker:
    type: object
    properties:
      allow_only_contributors_to_track_time:
        type: boolean
        optional: true
        description: Let only contributors track time (Built-in issue tracker)
      enable_issue_dependencies:
        type: boolean
        optional: true
        description: Enable dependencies for issues and pull requests (Built-in issue tracker)
      enable_time_tracker: {type: boolean, optional: true, description: Enable time tracking (Built-in issue tracker)}
    description: InternalTracker represents settings for internal tracker
  Issue:
    type: object
    properties:
      assets: {type: array, items: Attachment, optional: true}
      assignee: {type: User, optional: true}
      assignees: {type: array, items: User, optional: true}
      body: {type: untrusted_text, optional: true}
      closed_at: {type: string, optional: true}
      comments: {type: integer, optional: true}
      created_at: {type: string, optional: true}
      due_date: {type: string, optional: true}
      html_url: {type: string, optional: true}
      id: {type: integer, optional: true}
      is_locked: {type: boolean, optional: true}
      labels: {type: array, items: Label, optional: true}
      milestone: {type: Milestone, optional: true}
      number: {type: integer, optional: true}
      original_author: {type: string, optional: true}
      original_author_id: {type: integer, optional: true}
      pin_order: {type: integer, optional: true}
      pull_request: {type: PullRequestMeta, optional: true}
      ref: {type: string, optional: true}
      repository: {type: RepositoryMeta, optional: true}
      state: {type: string, optional: true, description: StateType issue state type}
      time_estimate: {type: integer, optional: true}
      title: {type: untrusted_text, optional: true}
      updated_at: {type: string, optional: true}
      url: {type: string, optional: true}
      user: {type: User, optional: true}
    description: Issue represents an issue in a repository
  Label:
    type: object
    properties:
      color: {type: string, optional: true}
      description:
        type: untrusted_text
        optional: true
        description: Description provides additional context about the label's purpose
      exclusive: {type: boolean, optional: true}
      id: {type: integer, optional: true, description: ID is the unique identifier for the label}
      is_archived: {type: boolean, optional: true}
      name: {type: string, optional: true, description: Name is the display name of the label}
      url: {type: string, optional: true, description: URL is the API endpoint for accessing this label}
    description: Label a label to an issue or a pr
  Milestone:
    type: object
    properties:
      closed_at: {type: string, optional: true}
      closed_issues:
        type: integer
        optional: true
        description: ClosedIssues is the number of closed issues in this milestone
      created_at: {type: string, optional: true}
      description: {type: untrusted_text, optional: true, description: Description provides details about the milestone}
      due_on: {type: string, optional: true}
      id: {type: integer, optional: true, description: ID is the unique identifier for the milestone}
      open_issues:
        type: integer
        optional: true
        description: OpenIssues is the number of open issues in this milestone
      state: {type: string, optional: true, description: StateType issue state type}
      title: {type: untrusted_text, optional: true, description: Title is the title of the milestone}
      updated_at: {type: string, optional: true}
    description: Milestone milestone is a collection of issues on one repository
  Organization:
    type: object
    properties:
      avatar_url: {type: string, optional: true, description: The URL of the organization's avatar}
      description: {type: untrusted_text, optional: true, description: The description of the organization}
      email: {type: string, optional: true, description: The email address of the organization}
      full_name: {type: string, optional: true, description: The full display name of the organization}
      id: {type: integer, optional: true, description: The unique identifier of the organization}
      location: {type: string, optional: true, description: The location of the organization}
      name: {type: string, optional: true, description: The name of the organization}
      repo_admin_change_team_access:
        type: boolean
        optional: true
        description: Whether repository administrators can change team access
      username: {type: string, optional: true, description: username of the organization deprecated}
      visibility:
        type: string
        optional: true
        description: The visibility level of the organization (public, limited, private)
      website: {type: string, optional: true, description: The website URL of the organization}
    description: Organization represents an organization
  Permission:
    type: object
    properties:
      admin: {type: boolean, optional: true}
      pull: {type: boolean, optional: true}
      push: {type: boolean, optional: true}
    description: Permission represents a set of permissions
  PullRequestMeta:
    type: object
    properties:
      draft: {type: boolean, optional: true}
      html_url: {type: string, optional: true}
      merged: {type: boolean, optional: true}
      merged_at: {type: string, optional: true}
    description: PullRequestMeta PR info if an issue is a PR
  RepoTransfer:
    type: object
    properties:
      doer: {type: User, optional: true}
      recipient: {type: User, optional: true}
      teams: {type: array, items: Team, optional: true}
    description: RepoTransfer represents a pending repo transfer
  Repository:
    type: object
    properties:
      allow_fast_forward_only_merge: {type: boolean, optional: true}
      allow_manual_merge: {type: boolean, optional: true}
      allow_merge_commits: {type: boolean, optional: true}
      allow_rebase: {type: boolean, optional: true}
      allow_rebase_explicit: {type: boolean, optional: true}
      allow_rebase_update: {type: boolean, optional: true}
      allow_squash_merge: {type: boolean, optional: true}
      archived: {type: boolean, optional: true}
      archived_at: {type: string, optional: true}
      autodetect_manual_merge: {type: boolean, optional: true}
      avatar_url: {type: string, optional: true}
      clone_url: {type: string, optional: true}
      created_at: {type: string, optional: true}
      default_allow_maintainer_edit: {type: boolean, optional: true}
      default_branch: {type: string, optional: true}
      default_delete_branch_after_merge: {type: boolean, optional: true}
      default_merge_style: {type: string, optional: true}
      description: {type: untrusted_text, optional: true}
      empty: {type: boolean, optional: true}
      external_tracker: {type: ExternalTracker, optional: true}
      external_wiki: {type: ExternalWiki, optional: true}
      fork: {type: boolean, optional: true}
      forks_count: {type: integer, optional: true}
      full_name: {type: string, optional: true}
      has_actions: {type: boolean, optional: true}
      has_code: {type: boolean, optional: true}
      has_issues: {type: boolean, optional: true}
      has_packages: {type: boolean, optional: true}
      has_projects: {type: boolean, optional: true}
      has_pull_requests: {type: boolean, optional: true}
      has_releases: {type: boolean, optional: true}
      has_wiki: {type: boolean, optional: true}
      html_url: {type: string, optional: true}
      id: {type: integer, optional: true}
      ignore_whitespace_conflicts: {type: boolean, optional: true}
      internal: {type: boolean, optional: true}
      internal_tracker: {type: InternalTracker, optional: true}
      language: {type: string, optional: true}
      languages_url: {type: string, optional: true}
      licenses: {type: array, items: string, optional: true}
      link: {type: string, optional: true}
      mirror: {type: boolean, optional: true}
      mirror_interval: {type: string, optional: true}
      mirror_updated: {type: string, optional: true}
      name: {type: string, optional: true}
      object_format_name:
        enum: [sha1, sha256]
        optional: true
        description: ObjectFormatName of the underlying git repository
      open_issues_count: {type: integer, optional: true}
      open_pr_counter: {type: integer, optional: true}
      original_url: {type: string, optional: true}
      owner: {type: User, optional: true}
      parent: {type: Repository, optional: true}
      permissions: {type: Permission, optional: true}
      private: {type: boolean, optional: true}
      projects_mode: {type: string, optional: true}
      release_counter: {type: integer, optional: true}
      repo_transfer: {type: RepoTransfer, optional: true}
      size: {type: integer, optional: true}
      ssh_url: {type: string, optional: true}
      stars_count: {type: integer, optional: true}
      template: {type: boolean, optional: true}
      topics: {type: array, items: untrusted_text, optional: true}
      updated_at: {type: string, optional: true}
      url: {type: string, optional: true}
      watchers_count: {type: integer, optional: true}
      website: {type: string, optional: true}
    description: Repository represents a repository
  RepositoryMeta:
    type: object
    properties:
      full_name: {type: string, optional: true}
      id: {type: integer, optional: true}
      name: {type: string, optional: true}
      owner: {type: string, optional: true}
    description: RepositoryMeta basic repository information
  SearchResults:
    type: object
    properties:
      data: {type: array, items: Repository, optional: true, description: Data contains the repository search results}
      ok: {type: boolean, optional: true, description: OK indicates if the search was successful}
    description: SearchResults results of a successful search
  Team:
    type: object
    properties:
      can_create_org_repo:
        type: boolean
        optional: true
        description: Whether the team can create repositories in the organization
      description: {type: untrusted_text, optional: true, description: The description of the team}
      id: {type: integer, optional: true, description: The unique identifier of the team}
      includes_all_repositories:
        type: boolean
        optional: true
        description: Whether the team has access to all repositories in the organization
      name: {type: string, optional: true, description: The name of the team}
      organization: {type: Organization, optional: true}
      permission: {enum: [none, read, write, admin, owner], optional: true}
      units: {type: array, items: string, optional: true}
      units_map: {type: object, additionalProperties: string, optional: true}
    description: Team represents a team in an organization
  User:
    type: object
    properties:
      active: {type: boolean, optional: true, description: Is user active}
      avatar_url: {type: string, optional: true, description: URL to the user's avatar}
      created: {type: string, optional: true}
      description: {type: untrusted_text, optional: true, description: the user's description}
      email: {type: string, optional: true}
      followers_count: {type: integer, optional: true, description: user counts}
      following_count: {type: integer, optional: true}
      full_name: {type: string, optional: true, description: the user's full name}
      html_url: {type: string, optional: true, description: URL to the user's gitea page}
      id: {type: integer, optional: true, description: the user's id}
      is_admin: {type: boolean, optional: true, description: Is the user an administrator}
      language: {type: string, optional: true, description: User locale}
      last_login: {type: string, optional: true}
      location: {type: string, optional: true, description: the user's location}
      login: {type: string, optional: true, description: "login of the user, same as `username`"}
      login_name:
        type: string
        optional: true
        description: identifier of the user, provided by the external authenticator (if configured)
      prohibit_login: {type: boolean, optional: true, description: Is user login prohibited}
      restricted: {type: boolean, optional: true, description: Is user restricted}
      source_id: {type: integer, optional: true, description: The ID of the user's Authentication Source}
      starred_repos_count: {type: integer, optional: true}
      visibility: {type: string, optional: true, description: "User visibility level option: public, limited, private"}
      website: {type: string, optional: true, description: the user's website}
    description: User represents a user
