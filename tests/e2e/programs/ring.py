from mpi4py import MPI

world = MPI.COMM_WORLD
for turn in range(5):
    if world.rank == 0:
        world.send({"turn": turn}, dest=1)
    else:
        print(world.recv(source=0)["turn"], end="")
