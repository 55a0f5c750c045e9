"""Checkpoints, which undo changes to the user's files, and the snapshots that they are made of.

| Module            | Job                                                                   |
|-------------------|-----------------------------------------------------------------------|
| `trees`           | a tree of files as a value, in git's format                           |
| `scanning`        | the tree that is on disk now                                          |
| `store`           | the git directory that holds contents and trees                       |
| `snapshots`       | storing, pinning and comparing whole trees                            |
| `ignored`         | the ignored files that a checkpoint keeps too, such as `.env`         |
| `snapshot_limits` | what a snapshot leaves out                                            |
| `files`           | reading and writing the exact state of one file                       |
| `changes`         | change sets: the one way in which HexaCore writes to the user's files |
| `journal`         | finishing or undoing a change set, also after a kill                  |
| `history`         | the saved checkpoints                                                 |
| `pruning`         | keeping the store under its cap                                       |
"""
