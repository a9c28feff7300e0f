using System;
using System.Linq;
using System.Reflection;
using Throng;

// Tests the bindings, and prints the hashes of the reference run. It uses no test framework, so that it
// builds without a package feed.
internal static class Program
{
    private enum Stance : byte { Low, High }

    private struct Aim
    {
        public bool IsSteady;
        public double Range;
    }

    private unsafe struct Guard
    {
        public bool IsArmed;
        public Stance Stance;
        public fixed short Rounds[3];
        [SavedAs("sight")] public Aim Aim;
    }

    private struct Lettered
    {
        public char Letter { get; set; }
    }

    public static void Check(bool holds, string what)
    {
        if (!holds)
        {
            throw new InvalidOperationException($"failed: {what}");
        }
    }

    private static void Throws<T>(Action action, string text) where T : Exception
    {
        try
        {
            action();
        }
        catch (T exception) when (exception.Message.Contains(text))
        {
            return;
        }
        Check(false, $"throws with `{text}`");
    }

    private static unsafe int SizeOf<T>() where T : unmanaged => sizeof(T);

    // A struct grows past its stated size if a field is larger here than in Rust.
    private static void StructsHaveTheLibrarysSizes()
    {
        var sizeOf = typeof(Program).GetMethod(nameof(SizeOf), BindingFlags.NonPublic | BindingFlags.Static);
        var structs = typeof(World).Assembly.GetTypes().Where(type => type.Namespace == "Throng" && type.IsExplicitLayout).ToList();
        Check(structs.Count > 100, "the structs are found");
        foreach (var type in structs)
        {
            Check((int)sizeOf.MakeGenericMethod(type).Invoke(null, null) == type.StructLayoutAttribute.Size, type.Name);
        }
    }

    private static unsafe void AStructIsItsOwnDeclaration(World world)
    {
        var source = Library.TypeSource(HostComponent.Of<Guard>(), Language.C);
        string[] fields = { "\"is_armed\", 0, 1", "\"stance\", 1, 1", "\"Low,High\"", "\"rounds\", 2, 3", "\"sight.range\", 16, 1" };
        Check(fields.All(source.Contains), source);
        Throws<ThrongException>(() => HostComponent.Of<Lettered>(), "`Lettered.letter` is a Char");

        var guard = new Guard { IsArmed = true, Stance = Stance.High, Aim = new Aim { IsSteady = true, Range = 40 } };
        guard.Rounds[2] = 7;
        world.Register<Guard>();
        world.Register<Aim>();
        var entity = world.Spawn(guard);
        world.Sync();
        var saved = world.SaveComponents(new[] { entity }, false).ToArray();
        world.Get<Guard>(entity)[0] = default;
        world.LoadComponents(saved, new[] { entity });
        world.Sync();
        var loaded = world.Get<Guard>(entity)[0];
        Check(loaded.Stance == Stance.High && loaded.Rounds[2] == 7 && loaded.Aim.Range == 40, "a component is saved");
        Check(world.Get<Aim>(entity).IsEmpty, "a missing component is empty");
    }

    private static void FailuresAreExceptions(World world)
    {
        Throws<ThrongException>(() => Scene.Open("no such é.toml"), "no such é.toml");
        Throws<ThrongException>(() => world.Step(double.NaN, default), "dt");
        Check(!world.TryStub(default, out _), "what is not found is no failure");

        world.AddSystem(Phase.Control, "careless", call => call.Write<Guard>(), HostComponent.Term<Guard>(Use.Read));
        var number = world.GetFrame().Number;
        Throws<ThrongException>(() => world.Step(0.1, default), "no term to Write Guard");
        Check(world.GetFrame().Number == number + 1, "a step ends though a system throws");
        world.Dispose();
        world.Dispose();
        Throws<ThrongException>(() => world.StateHash(), "world");
    }

    private static void ACityIsMadeFromLists()
    {
        using var arena = new Arena();
        var (plan, lane) = (CityPlan.Default(), Library.LanePlanFor(LaneKind.Footway));
        (lane.Id, lane.To, lane.Points) = (1, 1, arena.Items(new Point(), new Point { Z = 90 }));
        (plan.Credit, plan.Lanes) = (arena.Text("Łódź"), arena.Items(lane));
        using var map = Map.FromPlan(plan, Library.AxesOf(Engine.Unity));
        using var city = map.Bake();
        Check(map.Plan().Credit.ToString() == "Łódź", "text comes back");
        Check(city.TryNearestLane(new Point { X = 2, Z = 50 }, Kind.Person, 5, out var found), "a lane is found");
        Check(Math.Abs(found.Position.Z - 50) < 0.01, "z runs along the ground");
    }

    private static void NoNameIsAmbiguousInUnity()
    {
        // Types in the UnityEngine namespace whose names a library of this kind might also use.
        var unitys = ("Animation Behaviour Bounds Camera Collider Collision Color Component Event Gradient Grid Input Joint "
            + "Keyframe Light Mesh Motion Object Plane Pose Random Ray Rect Space Terrain Time Transform Tree").Split(' ');
        var clashes = typeof(World).Assembly.GetTypes().Where(type => type.Namespace == "Throng" && unitys.Contains(type.Name));
        Check(!clashes.Any(), $"no type is named {string.Join(" or ", clashes)}");
    }

    private static void AMirrorShowsItsServer(Scene scene, City city)
    {
        using var server = scene.Start(city, 0);
        using var world = scene.Start(city, 1);
        var settings = ServerSettings.Default();
        settings.Clients = 1;
        using var replicator = Replicator.Create(server, settings);
        using var mirror = Mirror.Create(world, MirrorSettings.Default());
        var client = replicator.Connect(Rules.Default());
        var observers = new Observer[1];
        for (var step = 0; step < 120; step++)
        {
            mirror.Step(1.0 / 32, Observer.Default());
            if (mirror.TryPacket(out var sent))
            {
                replicator.Receive(client, sent);
            }
            replicator.Apply(1.0 / 32);
            server.Step(1.0 / 32, observers.AsSpan(0, replicator.Observers(observers)));
            replicator.Replicate();
            for (uint index = 0; replicator.TryPacket(client, index, out var packet); index++)
            {
                mirror.Receive(packet);
            }
        }
        Check(mirror.GetConnection() == Connection.Live && world.GetFrame().Stubs.People.X.Count > 10, "the client has people");
        Throws<ThrongException>(() => mirror.Receive(new byte[] { 9 }), "malformed");
        world.Register<Guard>();
        world.Spawn(default(Guard));
        world.AddSystem(Phase.Control, "careless", call => call.Write<Guard>(), HostComponent.Term<Guard>(Use.Read));
        Throws<ThrongException>(() => mirror.Step(0.1, Observer.Default()), "no term to Write Guard");
    }

    private static void Main(string[] arguments)
    {
        Check(Library.IsCompatible, "the library is compatible");
        StructsHaveTheLibrarysSizes();
        NoNameIsAmbiguousInUnity();
        ACityIsMadeFromLists();
        using var scene = Scene.Open(arguments[0]);
        using var city = scene.Bake(Library.AxesOf(Engine.Unity));
        AMirrorShowsItsServer(scene, city);
        foreach (var hasSystems in new[] { false, true })
        {
            using var world = scene.Start(city, 0);
            if (hasSystems)
            {
                Walk.AddSystems(world);
            }
            var garbage = Walk.Run(world);
            Check(garbage == 0, $"frames make no garbage, not {garbage} bytes");
            Console.WriteLine($"{world.StateHash():x16}");
            AStructIsItsOwnDeclaration(world);
            FailuresAreExceptions(world);
        }
    }
}
