// Every MPI function that Parallax records, described once. The includer defines
//   PARALLAX_MPI(name, role, count, behaviour, arguments...)
// `role` is an MpiRole. `count` is the C type of the function's counts. Only the recorder's back
// end expands the rest: `behaviour` says what to record, and each argument names its C type and
// its meaning (recorder/mpi/arguments.h). Queries that return at once, such as MPI_Comm_rank, are
// left out: recording them would cost more than they do.

#define SINGLE(name, role, ...) PARALLAX_MPI(name, role, int, __VA_ARGS__)
#define COUNTED(name, role, ...) \
  SINGLE(name, role, __VA_ARGS__) PARALLAX_MPI(name##_c, role, MPI_Count, __VA_ARGS__)

SINGLE(Init, init, Init, Pointer, Pointer)
SINGLE(Init_thread, init, Init, Pointer, Pointer, Int, Pointer)
SINGLE(Session_init, init, Init, Info, Errhandler, NewSession)
SINGLE(Finalize, finalize, Finalize)
SINGLE(Session_finalize, finalize, Finalize, OldSession)
SINGLE(Abort, other, Abort, Comm, Int)

#define SEND(name, immediate, mode)                                                          \
  COUNTED(name, send, Send<SendMode::mode>, Pointer, Count, Type, Dest, Tag, Comm)           \
  COUNTED(immediate, post, Send<SendMode::mode>, Pointer, Count, Type, Dest, Tag, Comm, Request) \
  COUNTED(name##_init, other, Send<SendMode::mode>, Pointer, Count, Type, Dest, Tag, Comm, Persistent)
SEND(Send, Isend, standard)
SEND(Ssend, Issend, synchronous)
SEND(Bsend, Ibsend, buffered)
SEND(Rsend, Irsend, ready)
COUNTED(Recv, receive, Receive, Pointer, RecvCount, RecvType, Source, RecvTag, Comm, Status)
COUNTED(Irecv, post, Receive, Pointer, RecvCount, RecvType, Source, RecvTag, Comm, Request)
COUNTED(Recv_init, other, Receive, Pointer, RecvCount, RecvType, Source, RecvTag, Comm, Persistent)
#define EXCHANGE(name, immediate, ...)                                         \
  COUNTED(name, send_receive, SendReceive, __VA_ARGS__, Source, RecvTag, Comm, Status) \
  COUNTED(immediate, post, SendReceive, __VA_ARGS__, Source, RecvTag, Comm, Request)
EXCHANGE(Sendrecv, Isendrecv, Pointer, Count, Type, Dest, Tag, Pointer, RecvCount, RecvType)
EXCHANGE(Sendrecv_replace, Isendrecv_replace, Pointer, Count, Type, Dest, Tag)
PARALLAX_MPI(Psend_init, other, MPI_Count, Send<SendMode::standard>, Pointer, Partitions, Count, Type, Dest, Tag, Comm, Info, Persistent)
PARALLAX_MPI(Precv_init, other, MPI_Count, Receive, Pointer, Partitions, RecvCount, RecvType, Source, RecvTag, Comm, Info, Persistent)
SINGLE(Pready, other, Plain, Int, RequestValue)
SINGLE(Pready_range, other, Plain, Int, Int, RequestValue)
SINGLE(Pready_list, other, Plain, Int, Pointer, RequestValue)
SINGLE(Parrived, test, Peek, RequestValue, Int, Flag)
COUNTED(Buffer_detach, other, Plain, Pointer, Pointer)

SINGLE(Probe, probe, Probe, Source, RecvTag, Comm, Status)
SINGLE(Iprobe, probe, Probe, Source, RecvTag, Comm, Flag, Status)
SINGLE(Mprobe, probe, Probe, Source, RecvTag, Comm, Message, Status)
SINGLE(Improbe, probe, Probe, Source, RecvTag, Comm, Flag, Message, Status)
COUNTED(Mrecv, receive, MatchedReceive, Pointer, RecvCount, RecvType, Message, Status)
COUNTED(Imrecv, post, MatchedReceive, Pointer, RecvCount, RecvType, Message, Request)

SINGLE(Start, post, Start, Requests)
SINGLE(Startall, post, Start, RequestCount, Requests)
SINGLE(Wait, wait, Complete, Requests, Status)
SINGLE(Waitall, wait, Complete, RequestCount, Requests, Statuses)
SINGLE(Waitany, wait, Complete, RequestCount, Requests, Index, Status)
SINGLE(Waitsome, wait, Complete, RequestCount, Requests, DoneCount, Indices, Statuses)
SINGLE(Test, test, Complete, Requests, Flag, Status)
SINGLE(Testall, test, Complete, RequestCount, Requests, Flag, Statuses)
SINGLE(Testany, test, Complete, RequestCount, Requests, Index, Flag, Status)
SINGLE(Testsome, test, TestSome, RequestCount, Requests, DoneCount, Indices, Statuses)
SINGLE(Request_get_status, test, PeekAtRequest, RequestValue, Flag, Status)
SINGLE(Request_free, other, FreeRequest, Requests)
SINGLE(Cancel, other, Cancel, Requests)

// `sent` and `received` say whether each buffer holds one block, or a block for each peer.
#define COLLECTIVE_OF(role, sent, received) Collective<shape(Pattern::role, Blocks::sent, Blocks::received)>
#define FORMS(KIND, name, immediate, role, sent, received, ...)         \
  KIND(name, role, COLLECTIVE_OF(role, sent, received), __VA_ARGS__)          \
  KIND(immediate, role, COLLECTIVE_OF(role, sent, received), __VA_ARGS__, Request) \
  KIND(name##_init, role, COLLECTIVE_OF(role, sent, received), __VA_ARGS__, Info, Persistent)
#define COLLECTIVE(...) FORMS(COUNTED, __VA_ARGS__)
#define SENT SendBuffer, Count, Type
#define SENT_V SendBuffer, Counts, Pointer, Type
#define SENT_W SendBuffer, Counts, Pointer, Types
#define RECEIVED RecvBuffer, RecvCount, RecvType
#define RECEIVED_V RecvBuffer, RecvCounts, Pointer, RecvType
#define RECEIVED_W RecvBuffer, RecvCounts, Pointer, RecvTypes
#define REDUCED Pointer, Pointer, Count, Type, Reduction
FORMS(SINGLE, Barrier, Ibarrier, barrier, none, none, Comm)
COLLECTIVE(Bcast, Ibcast, one_to_all, one, one, Pointer, Count, Type, Root, Comm)
COLLECTIVE(Scatter, Iscatter, one_to_all, each, one, SENT, RECEIVED, Root, Comm)
COLLECTIVE(Scatterv, Iscatterv, one_to_all, each, one, SENT_V, RECEIVED, Root, Comm)
COLLECTIVE(Gather, Igather, all_to_one, one, each, SENT, RECEIVED, Root, Comm)
COLLECTIVE(Gatherv, Igatherv, all_to_one, one, each, SENT, RECEIVED_V, Root, Comm)
COLLECTIVE(Reduce, Ireduce, all_to_one, one, one, REDUCED, Root, Comm)
COLLECTIVE(Allreduce, Iallreduce, all_to_all, one, one, REDUCED, Comm)
COLLECTIVE(Allgather, Iallgather, all_to_all, one, each, SENT, RECEIVED, Comm)
COLLECTIVE(Allgatherv, Iallgatherv, all_to_all, one, each, SENT, RECEIVED_V, Comm)
COLLECTIVE(Alltoall, Ialltoall, all_to_all, each, each, SENT, RECEIVED, Comm)
COLLECTIVE(Alltoallv, Ialltoallv, all_to_all, each, each, SENT_V, RECEIVED_V, Comm)
COLLECTIVE(Alltoallw, Ialltoallw, all_to_all, each, each, SENT_W, RECEIVED_W, Comm)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, all_to_all, each_local, one, Pointer, Pointer, Counts, Type, Reduction, Comm)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, all_to_all, each_local, one, REDUCED, Comm)
COLLECTIVE(Scan, Iscan, scan, one, one, REDUCED, Comm)
COLLECTIVE(Exscan, Iexscan, scan, one, one, REDUCED, Comm)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, neighbours, one, each, SENT, RECEIVED, Comm)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, neighbours, one, each, SENT, RECEIVED_V, Comm)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, neighbours, each, each, SENT, RECEIVED, Comm)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, neighbours, each, each, SENT_V, RECEIVED_V, Comm)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, neighbours, each, each, SENT_W, RECEIVED_W, Comm)

SINGLE(Comm_dup, communicator, Duplicate, Comm, NewComm)
SINGLE(Comm_dup_with_info, communicator, Duplicate, Comm, Info, NewComm)
SINGLE(Comm_idup, communicator, Duplicate, Comm, NewComm, Request)
SINGLE(Comm_idup_with_info, communicator, Duplicate, Comm, Info, NewComm, Request)
SINGLE(Comm_create, communicator, Derive, Comm, Group, NewComm)
SINGLE(Comm_split, communicator, Derive, Comm, Int, Int, NewComm)
SINGLE(Comm_split_type, communicator, Derive, Comm, Int, Int, Info, NewComm)
SINGLE(Intercomm_merge, communicator, Derive, Comm, Int, NewComm)
SINGLE(Cart_create, communicator, Derive, Comm, Int, Pointer, Pointer, Int, NewComm)
SINGLE(Cart_sub, communicator, Derive, Comm, Pointer, NewComm)
SINGLE(Graph_create, communicator, Derive, Comm, Int, Pointer, Pointer, Int, NewComm)
SINGLE(Dist_graph_create, communicator, Derive, Comm, Int, Pointer, Pointer, Pointer, Pointer, Info, Int, NewComm)
SINGLE(Dist_graph_create_adjacent, communicator, Derive, Comm, Int, Pointer, Pointer, Int, Pointer, Pointer, Info, Int, NewComm)
SINGLE(Comm_create_group, communicator, Assemble, Comm, Group, Tag, NewComm)
SINGLE(Comm_create_from_group, communicator, Assemble, Group, TextTag, Info, Errhandler, NewComm)
SINGLE(Intercomm_create, communicator, Assemble, Comm, Int, OtherComm, Int, Int, NewComm)
SINGLE(Intercomm_create_from_groups, communicator, Assemble, Group, Int, Group, Int, TextTag, Info, Errhandler, NewComm)
SINGLE(Comm_spawn, communicator, Assemble, Pointer, Pointer, Int, Info, Int, Comm, NewComm, Pointer)
SINGLE(Comm_spawn_multiple, communicator, Assemble, Int, Pointer, Pointer, Pointer, Pointer, Int, Comm, NewComm, Pointer)
SINGLE(Comm_accept, communicator, Assemble, Pointer, Info, Int, Comm, NewComm)
SINGLE(Comm_connect, communicator, Assemble, Pointer, Info, Int, Comm, NewComm)
SINGLE(Comm_join, communicator, Assemble, Int, NewComm)
SINGLE(Comm_set_info, communicator, Plain, Comm, Info)
SINGLE(Comm_free, communicator, Free, OldComm)
SINGLE(Comm_disconnect, communicator, Free, OldComm)
SINGLE(Lookup_name, other, Plain, Pointer, Info, Pointer)

COUNTED(Win_create, one_sided_sync, Open, Pointer, Address, Unit, Info, Comm, NewWindow)
COUNTED(Win_allocate, one_sided_sync, Open, Address, Unit, Info, Comm, Pointer, NewWindow)
COUNTED(Win_allocate_shared, one_sided_sync, Open, Address, Unit, Info, Comm, Pointer, NewWindow)
SINGLE(Win_create_dynamic, one_sided_sync, Open, Info, Comm, NewWindow)
SINGLE(Win_free, one_sided_sync, Free, OldWindow)
SINGLE(Win_attach, one_sided_sync, Plain, Window, Pointer, Address)
SINGLE(Win_detach, one_sided_sync, Plain, Window, Pointer)
SINGLE(Win_set_info, one_sided_sync, Together, Window, Info)
SINGLE(Win_fence, one_sided_sync, Together, Int, Window)
SINGLE(Win_post, one_sided_sync, Plain, Group, Int, Window)
SINGLE(Win_start, one_sided_sync, Plain, Group, Int, Window)
SINGLE(Win_complete, one_sided_sync, Plain, Window)
SINGLE(Win_wait, one_sided_sync, Plain, Window)
SINGLE(Win_test, test, Peek, Window, Flag)
SINGLE(Win_lock, one_sided_sync, Plain, Int, Int, Int, Window)
SINGLE(Win_unlock, one_sided_sync, Plain, Int, Window)
SINGLE(Win_lock_all, one_sided_sync, Plain, Int, Window)
SINGLE(Win_unlock_all, one_sided_sync, Plain, Window)
SINGLE(Win_flush, one_sided_sync, Plain, Int, Window)
SINGLE(Win_flush_local, one_sided_sync, Plain, Int, Window)
SINGLE(Win_flush_all, one_sided_sync, Plain, Window)
SINGLE(Win_flush_local_all, one_sided_sync, Plain, Window)
SINGLE(Win_sync, one_sided_sync, Plain, Window)
#define ONE_SIDED(name, immediate, ...)            \
  COUNTED(name, one_sided, OneSided, __VA_ARGS__, Window) \
  COUNTED(immediate, one_sided, OneSided, __VA_ARGS__, Window, Request)
#define TARGET Dest, Address, OtherCount, OtherType
ONE_SIDED(Put, Rput, Pointer, Count, Type, TARGET)
ONE_SIDED(Get, Rget, Pointer, RecvCount, RecvType, TARGET)
ONE_SIDED(Accumulate, Raccumulate, Pointer, Count, Type, TARGET, Reduction)
ONE_SIDED(Get_accumulate, Rget_accumulate, Pointer, Count, Type, Pointer, RecvCount, RecvType, TARGET, Reduction)
SINGLE(Fetch_and_op, one_sided, OneSided, Pointer, Pointer, ElementType, Dest, Address, Reduction, Window)
SINGLE(Compare_and_swap, one_sided, OneSided, Pointer, Pointer, Pointer, ElementType, Dest, Address, Window)

SINGLE(File_open, file, Open, Comm, Pointer, Int, Info, NewFile)
SINGLE(File_close, file, Free, OldFile)
SINGLE(File_delete, file, Plain, Pointer, Info)
SINGLE(File_get_size, file, Plain, File, Pointer)
SINGLE(File_get_position_shared, file, Plain, File, Pointer)
SINGLE(File_seek, file, Plain, File, Offset, Int)
SINGLE(File_seek_shared, file, Together, File, Offset, Int)
SINGLE(File_set_size, file, Together, File, Offset)
SINGLE(File_preallocate, file, Together, File, Offset)
SINGLE(File_set_info, file, Together, File, Info)
SINGLE(File_set_view, file, Together, File, Offset, OtherType, OtherType, Pointer, Info)
SINGLE(File_set_atomicity, file, Together, File, Int)
SINGLE(File_sync, file, Together, File)
#define FILE_ACCESS(verb, ...)                                                        \
  COUNTED(File_##verb, file, FileAccess<false>, File, __VA_ARGS__, Status)            \
  COUNTED(File_##verb##_at, file, FileAccess<false>, File, Offset, __VA_ARGS__, Status) \
  COUNTED(File_##verb##_shared, file, FileAccess<false>, File, __VA_ARGS__, Status)   \
  COUNTED(File_##verb##_all, file, FileAccess<true>, File, __VA_ARGS__, Status)       \
  COUNTED(File_##verb##_at_all, file, FileAccess<true>, File, Offset, __VA_ARGS__, Status) \
  COUNTED(File_##verb##_ordered, file, FileAccess<true>, File, __VA_ARGS__, Status)   \
  COUNTED(File_i##verb, file, FileAccess<false>, File, __VA_ARGS__, Request)          \
  COUNTED(File_i##verb##_at, file, FileAccess<false>, File, Offset, __VA_ARGS__, Request) \
  COUNTED(File_i##verb##_shared, file, FileAccess<false>, File, __VA_ARGS__, Request) \
  COUNTED(File_i##verb##_all, file, FileAccess<true>, File, __VA_ARGS__, Request)     \
  COUNTED(File_i##verb##_at_all, file, FileAccess<true>, File, Offset, __VA_ARGS__, Request) \
  COUNTED(File_##verb##_all_begin, file, FileAccess<true>, File, __VA_ARGS__)         \
  COUNTED(File_##verb##_at_all_begin, file, FileAccess<true>, File, Offset, __VA_ARGS__) \
  COUNTED(File_##verb##_ordered_begin, file, FileAccess<true>, File, __VA_ARGS__)     \
  SINGLE(File_##verb##_all_end, file, Plain, File, Pointer, Pointer)                  \
  SINGLE(File_##verb##_at_all_end, file, Plain, File, Pointer, Pointer)               \
  SINGLE(File_##verb##_ordered_end, file, Plain, File, Pointer, Pointer)
FILE_ACCESS(read, Pointer, RecvCount, RecvType)
FILE_ACCESS(write, Pointer, Count, Type)

#undef FILE_ACCESS
#undef TARGET
#undef ONE_SIDED
#undef REDUCED
#undef RECEIVED_W
#undef RECEIVED_V
#undef RECEIVED
#undef SENT_W
#undef SENT_V
#undef SENT
#undef COLLECTIVE
#undef FORMS
#undef COLLECTIVE_OF
#undef EXCHANGE
#undef SEND
#undef COUNTED
#undef SINGLE
#undef PARALLAX_MPI
