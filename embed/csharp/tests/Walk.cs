using System;
using Throng;

// The reference run, which every language repeats, in Unity's axes. Health is generated from the Rust
// declaration.
internal static class Walk
{
    private struct Hit
    {
        public Handle By;
        public float Amount;
    }

    private struct Healing
    {
        public float PerSecond;
    }

    private static void Strike(SystemCall call)
    {
        for (uint row = 0; row < call.Count; row++)
        {
            if (call.Batch.Random(row, 0) % 64 == 0)
            {
                var target = call.Batch.GetHandle(row);
                call.Batch.Send(target, new Hit { By = target, Amount = 4 });
            }
        }
    }

    private static unsafe void Suffer(SystemCall call)
    {
        ref var health = ref call.Write<Health>()[0];
        health.Points -= call.Message<Hit>().Amount;
        health.Scars[1] += 1;
        health.Mood = 1;
        health.LastHitBy = call.Message<Hit>().By;
    }

    private static void Heal(SystemCall call)
    {
        var gain = call.ReadResource<Healing>().PerSecond * call.Batch.Time.DtSeconds;
        foreach (ref var health in call.Write<Health>())
        {
            health.Points += gain;
        }
    }

    public static void AddSystems(World world)
    {
        world.GiveNewStubs(KindSet.People, new Health { Points = 100 });
        world.SetResource(new Healing { PerSecond = 2 });
        var health = HostComponent.Term<Health>(Use.Write);
        world.AddSystem(Phase.Control, "strike", Strike, HostComponent.Term<Health>(Use.With), HostComponent.Term<Hit>(Use.Send));
        world.AddSystem(Phase.Control, "suffer", Suffer, HostComponent.Term<Hit>(Use.Receive), health);
        world.AddSystem(Phase.PostPhysics, "heal", Heal, health, HostComponent.Term<Healing>(Use.ReadResource));
    }

    // Returns the managed bytes allocated in the last hundred frames.
    public static long Run(World world)
    {
        Span<Observer> cameras = stackalloc[] { Observer.Default() };
        Span<Command> answers = stackalloc Command[64];
        cameras[0].Facing = new Vector { X = 1, Z = 0.5f };
        cameras[0].Velocity = new Vector { X = 8 };
        var (answered, actors, before, drawn) = (0, 0ul, 0L, 0);
        for (var step = 0; step < 160; step++)
        {
            before = step == 60 ? GC.GetAllocatedBytesForCurrentThread() : before;
            cameras[0].Position = cameras[0].Eye = new Point { X = step / 4.0 - 30, Y = 1.75, Z = 8 };
            world.PlayScene(cameras);
            var frame = world.Step(1.0 / 32, cameras, answers.Slice(0, answered));
            answered = 0;
            foreach (ref readonly var happened in frame.Events)
            {
                if (happened.Kind.Tag == EventKindTag.BuildActor)
                {
                    answers[answered++] = Command.NewActorBuilt(happened.Kind.BuildActor.Token, ++actors);
                }
            }
            foreach (var height in frame.Stubs.People.Y)
            {
                drawn += Math.Abs(height) < 1 ? 1 : 0;
            }
        }
        var garbage = GC.GetAllocatedBytesForCurrentThread() - before;
        Program.Check(actors > 0 && drawn > 1000, "stubs are drawn on the ground, and actors are built");
        return garbage;
    }
}
