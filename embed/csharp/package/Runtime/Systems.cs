using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Throng
{
    /// <summary>A system. It may be called on several threads at once.</summary>
    public delegate void SystemBody(SystemCall call);

    /// <summary>The rows that a system is called with.</summary>
    public readonly unsafe ref struct SystemCall
    {
        private readonly Batch* batch;
        private readonly Term[] terms;

        internal SystemCall(Batch* batch, Term[] terms)
        {
            this.batch = batch;
            this.terms = terms;
        }

        /// <summary>The rows' handles, the time, and the calls that a system may make.</summary>
        public ref Batch Batch => ref *batch;

        /// <summary>The number of rows.</summary>
        public int Count => (int)batch->Count;

        /// <summary>
        /// Returns a column to read. It is empty if the term is optional and the rows lack the component.
        /// </summary>
        public ReadOnlySpan<T> Read<T>() where T : unmanaged => Column<T>(Use.Read, Use.MaybeRead, Count);

        /// <summary>
        /// Returns a column to write. It is empty if the term is optional and the rows lack the component.
        /// </summary>
        public Span<T> Write<T>() where T : unmanaged => Column<T>(Use.Write, Use.MaybeWrite, Count);

        /// <summary>Returns a resource to read.</summary>
        public ref readonly T ReadResource<T>() where T : unmanaged => ref One<T>(Use.ReadResource);

        /// <summary>Returns a resource to write.</summary>
        public ref T WriteResource<T>() where T : unmanaged => ref One<T>(Use.WriteResource);

        /// <summary>Returns the received message.</summary>
        public ref readonly T Message<T>() where T : unmanaged => ref One<T>(Use.Receive);

        private ref T One<T>(Use does) where T : unmanaged => ref Column<T>(does, does, 1)[0];

        private Span<T> Column<T>(Use does, Use orDoes, int count) where T : unmanaged
        {
            var of = HostComponent.Of<T>();
            for (var index = 0; index < terms.Length; index++)
            {
                if (terms[index].Of == of && (terms[index].Does == does || terms[index].Does == orDoes))
                {
                    var start = (void*)batch->Columns[index];
                    return new Span<T>(start, start == null ? 0 : count);
                }
            }
            throw new ThrongException(Status.Invalid, $"the system has no term to {does} {typeof(T).Name}");
        }
    }

    public sealed unsafe partial class World
    {
        // The field keeps the delegate alive.
        private static readonly Callback CallSystemDelegate = CallSystem;
        private readonly List<GCHandle> systems = new List<GCHandle>();
        private ExceptionDispatchInfo thrown;

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void Callback(IntPtr user, Batch* batch);

        /// <summary>Adds a system. If it throws, the step runs to its end and then rethrows the exception.</summary>
        public void AddSystem(Phase phase, string name, SystemBody body, params Term[] terms)
        {
            using var arena = new Arena();
            var options = SystemOptions.Default();
            (options.Phase, options.Name) = (phase, arena.Text(name));
            AddSystem(options, body, terms);
        }

        /// <summary>Adds a system, with all of its options.</summary>
        public void AddSystem(in SystemOptions options, SystemBody body, params Term[] terms)
        {
            var user = GCHandle.Alloc(Tuple.Create(this, body, (Term[])terms.Clone()));
            systems.Add(user);
            AddSystem(options, terms, Marshal.GetFunctionPointerForDelegate(CallSystemDelegate), (IntPtr)user);
        }

        [MonoPInvokeCallback(typeof(Callback))]
        private static void CallSystem(IntPtr user, Batch* batch)
        {
            var (world, body, terms) = (Tuple<World, SystemBody, Term[]>)GCHandle.FromIntPtr(user).Target;
            try
            {
                body(new SystemCall(batch, terms));
            }
            catch (Exception exception)
            {
                // An exception must not unwind through native frames.
                Interlocked.CompareExchange(ref world.thrown, ExceptionDispatchInfo.Capture(exception), null);
            }
        }

        internal void ThrowWhatASystemThrew() => Interlocked.Exchange(ref thrown, null)?.Throw();

        partial void Destroyed()
        {
            systems.ForEach(system => system.Free());
            systems.Clear();
        }
    }

    // IL2CPP recognises this attribute by its name.
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type signature) => Signature = signature;

        public Type Signature { get; }
    }
}
